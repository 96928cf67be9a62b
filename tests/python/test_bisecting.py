"""BisectingKMeans: its rule, its tree, and scikit-learn's results."""

import pickle

import numpy as np
import pytest
import sklearn.cluster
from problems import assert_same_bits, assert_same_fit, blobs, narrow_blobs
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from threadpoolctl import threadpool_limits

from keymeans import BisectingKMeans, KMeans

X = blobs(1500, centers=12)
NEW = 2 * blobs(300, seed=1)
WEIGHTS = np.random.default_rng(0).uniform(-0.5, 3, len(X)).clip(0)
STRATEGIES = ["biggest_inertia", "largest_cluster"]


def fit(points=X, weights=None, k=11, **parameters):
    return BisectingKMeans(k, random_state=3, **parameters).fit(points, sample_weight=weights)


def sparse_rows(points):
    """Each row keeps its larger values, and at least one."""
    return sparse.csr_array(points * (abs(points) >= np.median(abs(points), axis=1)[:, None]))


def first_two(points, n_clusters, random_state):
    return points[:n_clusters].copy()  # scikit-learn writes to it


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize(
    "parameters",
    [
        {"init": "random", "tol": 1e-4},
        {"init": "k-means++", "tol": "auto", "n_init": 3},
        {"init": "scalable", "tol": 0, "max_iter": 2, "metric": "cosine"},
    ],
    ids=str,
)
def test_split_s_is_a_fit_of_two_clusters_with_the_seed_plus_s(strategy, parameters):
    leaves = [(np.arange(len(X)), None, 1)]
    for split in range(10):
        at = int(np.argmax([urge for _, _, urge in leaves]))
        rows = leaves[at][0]
        two = KMeans(2, random_state=3 + split, refine=False, **{"n_init": 1, **parameters})
        two.fit(X[rows], sample_weight=WEIGHTS[rows])
        leaves[at : at + 1] = [
            (half, center, -two.score(X[half], sample_weight=WEIGHTS[half]))
            if strategy == "biggest_inertia"
            else (half, center, len(half))
            for side, center in enumerate(two.cluster_centers_)
            for half in [rows[two.labels_ == side]]
        ]
    model = fit(X, WEIGHTS, bisecting_strategy=strategy, **parameters)
    assert_same_bits(model.cluster_centers_, np.array([center for _, center, _ in leaves]))
    assert all((model.labels_[rows] == label).all() for label, (rows, _, _) in enumerate(leaves))
    assert_same_bits(model.predict(X), model.labels_)


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("weights", [None, WEIGHTS + 0.1], ids=["plain", "weighted"])
@threadpool_limits.wrap(1)  # scikit-learn's threads spin on a busy machine
def test_same_starts_give_scikit_learns_result(strategy, weights):
    ours, theirs = (
        kind(11, init=first_two, tol=0, bisecting_strategy=strategy).fit(X, sample_weight=weights)
        for kind in (BisectingKMeans, sklearn.cluster.BisectingKMeans)
    )
    assert_same_bits(ours.labels_, theirs.labels_)
    np.testing.assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=1e-12)
    assert ours.inertia_ == pytest.approx(theirs.inertia_, rel=1e-12)
    assert_same_bits(ours.predict(NEW), theirs.predict(NEW))
    assert (ours.predict(NEW) != ours.transform(NEW).argmin(axis=1)).any()
    assert ours.score(NEW) == pytest.approx(theirs.score(NEW), rel=1e-12)
    assert sklearn.cluster.BisectingKMeans(tol="auto").get_params().items() <= (
        BisectingKMeans().get_params().items()
    )
    assert {name for name in dir(theirs) if not name.startswith("_")} <= set(dir(ours))


@pytest.mark.parametrize(
    "where",
    [
        {"engine": "seq"},
        {"n_threads": 1},
        {"memory_limit": 4000, "device": "cpu"},
        pytest.param({"device": "cuda"}, marks=pytest.mark.gpu),
    ],
    ids=str,
)
@pytest.mark.parametrize("form", [np.asarray, sparse_rows])
def test_same_bits_wherever_it_runs(where, form):
    model, expected = fit(form(X), WEIGHTS, **where), fit(form(X), WEIGHTS, device="cpu")
    assert_same_fit(model, expected)
    assert_same_bits(model.predict(form(NEW)), expected.predict(form(NEW)))


@pytest.mark.parametrize(
    "parameters",
    [{}, {"init": first_two}, {"init": "k-means++", "metric": "cosine"}],
    ids=["random", "callable", "cosine"],
)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_sparse_rows_give_the_tree_of_dense_ones(parameters, dtype):
    rows, new = sparse_rows(X).astype(dtype), sparse_rows(NEW).astype(np.float32)
    model, dense = fit(rows, WEIGHTS, **parameters), fit(rows.toarray(), WEIGHTS, **parameters)
    assert_same_bits(model.labels_, dense.labels_)
    assert_same_bits(model.cluster_centers_, dense.cluster_centers_)
    assert model.inertia_ == pytest.approx(dense.inertia_, rel=1e-13)
    assert_same_bits(model.predict(new), dense.predict(new.toarray()))


def test_narrow_points_give_the_bits_of_float32_and_meet_float64_centres():
    points = narrow_blobs(700, 6, "int8")
    for init in ("random", first_two):
        assert_same_fit(fit(points, init=init), fit(points.astype(np.float32), init=init))
    wide = fit(points.astype(np.float64))
    assert_same_bits(wide.predict(points), wide.labels_)


def test_children_join_the_clusters_of_a_smaller_fit():
    k, model, smaller = 11, fit(), fit(k=10)
    assert sorted(model.children_.ravel()) == [*range(k), *range(k + 1, 2 * k - 1)]
    first, second = model.children_[-1]
    assert second == first + 1
    assert_same_bits(model.labels_ - (model.labels_ > first), smaller.labels_)


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("weighted", [False, True])
def test_equal_rows_are_passed_over(strategy, weighted):
    points = np.repeat([[0.1], [5.3], [5.4], [9.7]], [50, 1, 1, 8], axis=0)
    weights = WEIGHTS[:60] + 0.1 if weighted else None
    assert len(set(fit(points, weights, 4, bisecting_strategy=strategy).labels_)) == 4
    with pytest.warns(ConvergenceWarning, match=r"distinct clusters \(4\)"):
        model = fit(points, weights, 7, bisecting_strategy=strategy)
    assert set(model.labels_) == {0, 1, 2, 3} and model.inertia_ < 1e-25
    assert_same_bits(model.predict(points), model.labels_)


def test_one_cluster_has_the_weighted_mean():
    model = fit(X, WEIGHTS, k=1)
    assert_same_bits(model.cluster_centers_, KMeans(1).fit(X, None, WEIGHTS).cluster_centers_)
    assert not model.predict(NEW).any() and model.children_.shape == (0, 2)


def test_pickles():
    model = fit()
    assert_same_bits(pickle.loads(pickle.dumps(model)).predict(NEW), model.predict(NEW))


def test_verbose_counts_the_splits(capsys):
    fit(verbose=1)
    assert capsys.readouterr().out.startswith("Split 1 of at most 10\n")


@pytest.mark.parametrize(
    ("parameters", "error", "words"),
    [
        ({"init": X[:11]}, ValueError, "init must be a name or a callable"),
        ({"init": lambda points, k, random_state: points[:3]}, ValueError, r"shape \(3, 5\)"),
        ({"init": lambda points, k, random_state: points[:2] * np.nan}, ValueError, "is NaN"),
        ({"init": lambda points, k, random_state: 1 / 0}, ZeroDivisionError, "zero"),
        ({"bisecting_strategy": "first"}, ValueError, "bisecting_strategy must be"),
        ({"algorithm": "grow"}, ValueError, "algorithm must be"),
        ({"n_init": "auto"}, ValueError, "n_init must be"),
    ],
)
def test_a_refused_fit_leaves_the_last(parameters, error, words):
    model = fit()
    with pytest.raises(error, match=words):
        model.set_params(**parameters).fit(X)
    assert_same_bits(model.predict(X), model.labels_)


def test_predict_needs_a_whole_tree():
    with pytest.raises(NotFittedError):
        BisectingKMeans().predict(X)
    model = fit()
    children = model.children_
    for node in (-1, 21, 11, children[0, 1]):
        model.children_ = children.copy()
        model.children_[0, 0] = node
        with pytest.raises(ValueError, match="the tree is damaged"):
            model.predict(X)
    model.children_ = children[1:]
    with pytest.raises(ValueError, match="a row for each split"):
        model.predict(X)
