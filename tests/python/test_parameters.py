"""Each parameter reaches the library, and a bad one is refused by name."""

import numpy as np
import pytest
from problems import assert_same_bits, assert_same_fit, blobs

import keymeans
from keymeans import KMeans, _parameters, kmeans_plusplus

X = blobs(2000, centers=20)


def fit(**parameters):
    return KMeans(**{"n_clusters": 20, "random_state": 1, "refine": False, **parameters}).fit(X)


@pytest.mark.parametrize(
    "where",
    [
        {"device": "cpu"},
        {"engine": "seq"},
        {"n_threads": 1},
        {"n_threads": 7},
        {"memory_limit": "64K"},
        {"algorithm": "elkan"},
        {"copy_x": False},
    ],
    ids=str,
)
@pytest.mark.parametrize("init", ["k-means++", "random", "scalable"])
def test_where_it_runs_changes_no_bit(init, where):
    assert_same_fit(fit(init=init, n_init=2, **where), fit(init=init, n_init=2))


def test_each_start_is_its_own():
    inits = ("k-means++", "random", "scalable")
    assert len({fit(init=init, n_init=1, max_iter=1).inertia_ for init in inits}) == 3


@pytest.mark.parametrize(("init", "restarts"), [("k-means++", 1), ("scalable", 1), ("random", 10)])
def test_n_init_auto(init, restarts):
    assert_same_fit(fit(init=init), fit(init=init, n_init=restarts))


def test_restarts_and_refinement_lower_the_inertia():
    def inertias(**parameters):
        fits = (fit(init="random", random_state=seed, **parameters) for seed in range(4))
        return np.array([model.inertia_ for model in fits])

    once = inertias(n_init=1)
    for better in (inertias(n_init=10), inertias(n_init=1, refine=True)):
        assert (better <= once).all() and (better < once).any()


def test_a_callable_start_runs_ten_times_and_the_best_wins():
    starts = []

    def pick(points, n_clusters, random_state):
        starts.append(points[random_state.choice(len(points), n_clusters, replace=False)])
        return starts[-1]

    best = fit(init=pick)
    assert len({start.tobytes() for start in starts}) == 10
    assert_same_fit(best, min((fit(init=s) for s in starts), key=lambda model: model.inertia_))


def test_a_given_start_runs_once_and_is_not_written_to():
    start = X[:20].copy()
    with pytest.warns(RuntimeWarning, match="n_init=3") as warned:
        assert_same_fit(fit(init=start, n_init=3), fit(init=start.tolist()))
    assert warned[0].filename == __file__
    assert_same_bits(start, X[:20])


def test_random_state():
    assert fit(random_state=1).inertia_ != fit(random_state=2).inertia_
    assert_same_fit(*(fit(random_state=np.random.RandomState(5)) for _ in range(2)))
    shared = np.random.RandomState(5)
    assert fit(random_state=shared).inertia_ != fit(random_state=shared).inertia_
    np.random.seed(5)
    assert_same_fit(fit(random_state=None), fit(random_state=np.random.RandomState(5)))


def test_max_samples_trains_on_some_rows_and_scores_all():
    model = fit(max_samples=500)
    assert_same_fit(model, fit(max_samples=0.25))
    assert model.inertia_ != fit().inertia_
    assert_same_bits(model.labels_, model.predict(X))
    assert model.score(X) == -model.inertia_
    assert_same_fit(fit(max_samples=1.0), fit())


def test_cosine_ignores_length():
    model = fit(metric="cosine")
    np.testing.assert_allclose(np.linalg.norm(model.cluster_centers_, axis=1), 1)
    longer = X * 2.0 ** (np.arange(len(X)) % 9)[:, None]
    assert_same_bits(model.predict(longer), model.labels_)
    assert_same_bits(model.transform(longer), model.transform(X))


def test_weights():
    points, weights = np.array([[0.0], [4], [20], [24]]), [3, 1, 5, 5]
    model = KMeans(2, init=points[1:3]).fit(points, sample_weight=weights)
    assert model.cluster_centers_.tolist() == [[1], [22]]
    assert model.inertia_ == 52
    assert model.score(points, sample_weight=2) == 2 * model.score(points) == -36


@pytest.mark.parametrize(
    ("limit", "size"),
    [(None, 0), (5, 5), ("70", 70), ("2k", 2048), ("3M", 3 << 20), ("1.5G", 3 << 29)],
)
def test_memory_limit_in_bytes(limit, size):
    assert _parameters.byte_count(limit) == size


def test_kmeans_plusplus_is_the_start_of_a_fit():
    centers, indices = kmeans_plusplus(X, 20, random_state=1)
    assert_same_bits(centers, X[indices])
    assert_same_fit(fit(init=centers), fit())
    assert list(kmeans_plusplus(X, 20, random_state=1, n_local_trials=1)[1]) != list(indices)
    _, indices = kmeans_plusplus(X, 20, sample_weight=np.arange(len(X)) < 20)
    assert sorted(indices) == list(range(20))


def test_the_library_gets_its_own_defaults_and_what_was_set():
    def passed(options):
        names = (name for name in dir(options) if not name.startswith(("_", "set_")))
        return {name: getattr(options, name) for name in names}

    defaults = passed(keymeans._core.Options())
    assert passed(KMeans()._fit_options(100)) == defaults
    chosen = KMeans(algorithm="grow", effort=2, compute_labels=False, max_size=13, balance=0.5)
    assert passed(chosen._fit_options(100)) == defaults | {
        "algorithm": keymeans._core.Algorithm.GROW,
        "effort": 2,
        "centroids_only": 1,
        "max_size": 13,
        "balance": 0.5,
    }


def test_without_compute_labels_there_are_only_the_centres():
    model = fit()
    centers, labels = model.cluster_centers_, model.labels_
    assert (model.set_params(compute_labels=False).fit_predict(X) == labels).all()
    assert (model.cluster_centers_ == centers).all()
    assert not hasattr(model, "labels_") and not hasattr(model, "inertia_")


def test_verbose_shows_progress(capsys):
    fit()
    assert capsys.readouterr().out == ""
    model = fit(verbose=1, n_init=2)
    lines = capsys.readouterr().out.splitlines()
    assert any(line.startswith("[init 2/2] Iteration ") for line in lines)
    assert lines[-1] == f"Converged at iteration {model.n_iter_}, inertia {model.inertia_}."
    model = fit(verbose=1, refine=True)
    assert capsys.readouterr().out.endswith(f", refined to inertia {model.inertia_}.\n")


@pytest.mark.parametrize(
    ("name", "values"),
    {
        "n_clusters": [0, 2.5, "8", 2001],
        "init": ["kmeans++", None, X[:3], X[:20, :2]],
        "n_init": [0, "many", 1.5],
        "max_iter": [0, None, 2**63],
        "tol": [-1, np.nan, "0"],
        "random_state": [-1, 2**64],
        "copy_x": ["yes"],
        "algorithm": ["full"],
        "effort": [0.1, 65, np.nan, "1"],
        "compute_labels": [None, 0],
        "max_size": [0, 99, 150.0],
        "balance": [-0.1, 1.5, None],
        "device": ["gpu", "cuda:x", None],
        "engine": ["fast"],
        "metric": ["l1", []],
        "refine": ["no", None, 2],
        "max_samples": [0, 19, 1.5, "half"],
        "n_threads": [0, -1],
        "memory_limit": [0, -1, "", "0", "1T", "G", "9999999999999G", 1.5],
    }.items(),
)
def test_a_bad_parameter_is_named(name, values):
    for value in values:
        with pytest.raises(ValueError, match=name):
            fit(**{name: value})


def test_a_missing_gpu_is_an_error_and_the_next_call_works():
    with pytest.raises(RuntimeError, match="GPU|CUDA"):
        fit(device=f"cuda:{keymeans.gpu_count()}")
    assert_same_fit(fit(device="cpu"), fit())
