"""Sparse points: the rule of their distance, the dense fit's results, and arrays as they come."""

import math

import numpy as np
import pandas as pd
import pytest
from problems import answers, assert_same_answers, assert_same_bits, assert_same_fit, peak_bytes
from scipy import sparse
from sklearn.base import clone
from sklearn.preprocessing import normalize

from keymeans import (
    BatchedKMeans,
    BisectingKMeans,
    KMeans,
    MiniBatchKMeans,
    gpu_count,
    kmeans_plusplus,
)


def documents(n=300, d=90, dtype=np.float64, seed=0):
    """Rows that share a few common columns and draw the rest from a topic. They hold no ties."""
    random = np.random.default_rng(seed)
    chance = 0.7 / np.arange(1, d + 1) + 0.3 * (np.arange(d) % 5 == random.integers(5, size=(n, 1)))
    dense = random.normal(1, size=(n, d)) * (random.random((n, d)) < chance)
    dense[:, -1] += 0.1
    return sparse.csr_array(dense.astype(dtype))


def untidy(X, index, repeats):
    """The same rows in any order, with stored zeros and, if asked, values in two halves."""
    random, values, columns, starts = np.random.default_rng(1), [], [], [0]
    for row in X.toarray():
        entries = [(j, v) for j, v in enumerate(row) if v or j % 11 == 0]
        if repeats:
            entries = [(j, v / 2) for j, v in entries] * 2
        random.shuffle(entries)
        columns += [j for j, _ in entries]
        values += [v for _, v in entries]
        starts.append(len(values))
    messy = sparse.csr_array((np.array(values, X.dtype), columns, starts), X.shape)
    messy.indices, messy.indptr = messy.indices.astype(index), messy.indptr.astype(index)
    return messy


def fit(X, weights=None, **parameters):
    return KMeans(**{"n_clusters": 5, "random_state": 0, **parameters}).fit(X, None, weights)


def at(centers, **parameters):
    model = KMeans(len(centers), **parameters)
    model.cluster_centers_, model.n_features_in_ = centers, centers.shape[1]
    return model


@pytest.mark.parametrize("engine", ["seq", "fused"])
@pytest.mark.parametrize("spread", [0, 12, 150])
def test_a_distance_is_the_exact_sum_of_the_rounded_squares(engine, spread):
    random = np.random.default_rng(spread)
    X = documents(40, 30).toarray() * 10.0 ** random.integers(-spread, spread // 2 + 1, (40, 30))
    X[0] = 0
    centers = X[:12] * (1 + 1e-15 * random.integers(-2, 3, (12, 30)))  # all but cancels
    centers[6:] += 1e-20 * random.normal(size=(6, 30))
    expected = np.array([[math.fsum((x - c) ** 2) for c in centers] for x in X])
    model = at(centers, engine=engine)
    squares, labels = model.kneighbors(sparse.csr_array(X), 4, squared=True)
    assert_same_bits(squares, np.sort(expected)[:, :4])
    assert (labels == np.argsort(expected, kind="stable")[:, :4]).all()
    assert (model.predict(sparse.csr_array(X)) == expected.argmin(1)).all()
    assert_same_bits(model.transform(sparse.csr_array(X)), np.sqrt(expected))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize(
    "estimator", [KMeans(refine=False), KMeans(), MiniBatchKMeans(batch_size=64)]
)
def test_the_labels_and_centres_are_those_of_the_dense_fit(estimator, metric, seed):
    X = documents(dtype=[np.float32, np.float64][seed % 2], seed=seed)
    weights = np.random.default_rng(seed).integers(4, size=300) / 3 if seed % 3 == 2 else None
    model = clone(estimator).set_params(n_clusters=4 + 3 * seed, metric=metric, random_state=seed)
    if seed % 3 == 1:  # some start out empty
        model.set_params(init=X[np.arange(model.n_clusters) // 2].toarray())
    ours, dense = (clone(model).fit(rows, sample_weight=weights) for rows in (X, X.toarray()))
    assert_same_bits(ours.labels_, dense.labels_)
    assert_same_bits(ours.cluster_centers_, dense.cluster_centers_)
    assert ours.inertia_ == pytest.approx(dense.inertia_, rel=1e-14)


@pytest.mark.parametrize(("metric", "dtype"), [("euclidean", "f8"), ("cosine", "f4")])
@pytest.mark.parametrize(
    "estimator",
    [
        KMeans(refine=False, tol=8),
        KMeans(refine=False, max_samples=80, init="scalable"),
        MiniBatchKMeans(batch_size=32, max_iter=2, reassignment_ratio=0.5),
        BisectingKMeans(tol=8),
    ],
)
def test_dropping_unused_columns_changes_no_bit(estimator, metric, dtype):
    few = untidy(documents(120, dtype=dtype), np.int32, repeats=True)
    places = np.random.default_rng(0).permutation(1500)
    X = sparse.csr_array((few.data, places[few.indices], few.indptr), (120, 1500))
    model = clone(estimator).set_params(metric=metric, random_state=0)
    dense = clone(model).fit(X.toarray())
    for way in [{}, {"memory_limit": 4000}] + [{"device": "cuda"}] * (gpu_count() > 0):
        ours = clone(model).set_params(**way).fit(X)
        assert_same_bits(ours.cluster_centers_, dense.cluster_centers_)
        assert_same_bits(ours.predict(X), dense.labels_)
        assert (ours.n_iter_, ours.fallback_) == (dense.n_iter_, "")


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("index", [np.int32, np.int64])
@pytest.mark.parametrize("repeats", [False, True])
def test_untidy_rows_give_the_same_bits_and_are_left_alone(metric, index, repeats):
    X = documents(dtype=np.float32)
    messy, twin = untidy(X, index, repeats), untidy(X, index, repeats)
    tidy = fit(X, metric=metric)
    assert_same_fit(fit(messy, metric=metric), tidy)
    assert_same_answers(answers(tidy, messy), answers(tidy, X))
    assert (messy.indices == twin.indices).all()
    assert (messy.data == twin.data).all()


@pytest.mark.parametrize(
    "kind", ["csr_matrix", "csc_array", "coo_matrix", "lil_array", "dok_array"]
)
def test_every_format(kind):
    X = documents(60)
    assert_same_fit(fit(getattr(sparse, kind)(X)), fit(X))


def test_a_frame_of_sparse_columns_keeps_its_names():
    X = documents(60)
    frame = pd.DataFrame(X.toarray()).astype(pd.SparseDtype(float, 0)).add_prefix("term")
    assert_same_fit(model := fit(frame), fit(X))
    assert list(model.feature_names_in_) == list(frame.columns)


@pytest.mark.parametrize(("dtype", "wide"), [(bool, "f8"), ("i8", "f8"), ("u1", "f4")])
def test_other_types_become_floats(dtype, wide):
    X = abs(documents(60) * 3).astype(dtype)
    assert_same_fit(fit(X), fit(X.astype(wide)))


def test_repeated_booleans_and_columns_of_mixed_types():
    twice = sparse.csr_array(([True, True], [0, 0], [0, 2]), (1, 2))
    assert fit(twice, n_clusters=1).cluster_centers_.tolist() == [[1, 0]]
    assert twice.nnz == 2
    frame = pd.get_dummies(pd.Series(list("abcabca")), sparse=True)
    frame["count"] = pd.arrays.SparseArray([0, 1, 2, 0, 5, 0, 0])
    assert_same_bits(fit(frame).cluster_centers_, fit(frame.to_numpy(float)).cluster_centers_)


def test_seeding_callables_pieces_and_mixed_types():
    X = documents(dtype=np.float32)
    seeded = (kmeans_plusplus(rows, 6, random_state=1) for rows in (X, X.toarray()))
    assert_same_answers(*seeded)
    for kind in KMeans, MiniBatchKMeans:
        model = kind(4, init=lambda rows, k, random_state: rows[:k], random_state=0)
        assert_same_bits(clone(model).fit(X).labels_, model.fit(X.toarray()).labels_)
    ours, dense = MiniBatchKMeans(4, random_state=0), MiniBatchKMeans(4, random_state=0)
    for piece in X[:100].astype(np.float64), X[100:]:
        ours.partial_fit(piece), dense.partial_fit(piece.toarray())
    assert_same_bits(ours.cluster_centers_, dense.cluster_centers_)
    assert_same_bits(ours.predict(X), dense.predict(X.toarray()))


def texts(n=4000, d=2000):
    """TF-IDF-like rows of unit length whose columns follow Zipf's law. A few are empty."""
    random = np.random.default_rng(0)
    columns = np.minimum(random.zipf(1.2, (n, 8)), random.integers(1, d, (n, 8))).ravel()
    X = sparse.csr_array((np.log1p(columns), (np.arange(8 * n) // 8, columns)), (n, d))
    return normalize(sparse.diags_array(np.arange(n) % 200 > 0, dtype=float) @ X)


def test_the_default_start_of_wide_rows_beats_kmeans_plusplus():
    X = texts()
    ours, plain = (
        [fit(X, n_clusters=20, random_state=seed, algorithm=name).inertia_ for seed in range(4)]
        for name in ("auto", "lloyd")
    )
    assert max(ours) < np.median(plain)


def test_that_start_loses_no_cluster_that_stands_apart():
    random, truth = np.random.default_rng(0), np.arange(4000) % 25
    noise = sparse.random_array((4000, 500), density=0.01, rng=random)
    X = noise + sparse.csr_array((np.full(4000, 9.0), (np.arange(4000), truth)), noise.shape)
    for seed in range(4):
        labels = fit(X, n_clusters=25, random_state=seed).labels_
        assert len(set(zip(labels, truth, strict=True))) == 25


def test_starved_centres_of_wide_rows_win_more_than_their_own_row():
    model = MiniBatchKMeans(20, init="random", batch_size=256, random_state=0).fit(texts())
    assert np.bincount(model.labels_, minlength=20).min() > 10


def test_refinement_helps_wide_rows():
    X = texts()
    plain, refined = (fit(X, n_clusters=12, algorithm="lloyd", refine=on) for on in (False, True))
    assert refined.inertia_ < plain.inertia_ * 0.998


def test_rows_with_nothing_stored():
    X = sparse.vstack([documents(50), sparse.csr_array((20, 90))], "csr")
    assert_same_bits(fit(X).cluster_centers_, fit(X.toarray()).cluster_centers_)
    assert fit(sparse.csr_array((9, 4)), n_clusters=1).inertia_ == 0
    with pytest.raises(ValueError, match="row 50 has length 0"):
        fit(X, metric="cosine")


def test_wide_rows_are_never_made_dense(tmp_path):
    n, d = 20_000, 1 << 21  # 168 GB as a dense array
    columns = np.arange(n) % 2 * (d - 1)
    X = sparse.csr_array((np.ones(n, np.float32), columns, np.arange(n + 1)), (n, d))
    model = KMeans(2, random_state=0)
    assert peak_bytes(lambda: model.fit(X)) < 3 * d * 4
    assert model.inertia_ == 0
    assert (model.transform(X) == np.sqrt(np.float32(2)) * (model.labels_[:, None] != [0, 1])).all()
    assert model.labels_[0] != model.labels_[1]
    with pytest.raises(ValueError, match="holds up to 1048576 features"):
        model.save(tmp_path / "model")


@pytest.mark.parametrize(
    ("array", "place", "value", "message"),
    [
        ("indices", 7, 3, "row 2 has the column index 3, which is not from 0 to 2"),
        ("indices", 4, -1, "row 1 has the column index -1"),
        ("indices", 4, 1 << 32, "row 1 has the column index 4294967296"),
        ("indptr", 2, 1, "row 1 runs from entry 3 to 1"),
        ("indptr", 0, -1, "row 0 runs from entry -1 to 3"),
        ("indptr", 2, 99, r"indptr\[2\] is 99, but X stores 12"),
        ("data", 5, np.nan, "row 1, column 2 is NaN"),
        ("data", 9, -np.inf, "row 3, column 0 is infinity"),
        ("indices", 4, 0, "row 1, column 0 is 2e\\+100, which is past the limit"),
    ],
)
def test_a_fault_is_named(array, place, value, message):
    X = sparse.csr_array(np.full((4, 3), 1e100))
    X.indices = X.indices.astype(np.int64)
    getattr(X, array)[place] = value
    with pytest.raises(ValueError, match=message):
        fit(X, n_clusters=2)


@pytest.mark.parametrize(
    ("kind", "array", "value"),
    [
        ("coo", "row", 1 << 30),
        ("coo", "row", -1),
        ("coo", "col", 3),
        ("csc", "indices", 4),
        ("csc", "indptr", 1),
        ("bsr", "indices", 3),
        ("bsr", "indptr", 1 << 30),
    ],
)
def test_a_fault_is_named_before_scipy_meets_it(kind, array, value):
    X = sparse.coo_array(np.ones((4, 3)))
    X = X.tobsr((1, 1)) if kind == "bsr" else X.asformat(kind)
    getattr(X, array)[2] = value
    with pytest.raises(ValueError, match=rf"X.{array}\[2\] is {value}, "):
        fit(X, n_clusters=2)


@pytest.mark.parametrize(
    "parameters",
    [{"algorithm": "grow"}, {"algorithm": "optimal"}, {"max_size": 99}, {"balance": 1}],
)
def test_what_needs_dense_rows_says_so(parameters):
    with pytest.raises(ValueError, match="needs dense rows"):
        fit(documents(), **parameters)


def test_a_batch_is_refused_and_one_column_runs_lloyd():
    with pytest.raises(TypeError, match="Sparse data.*dense"):
        BatchedKMeans(2).fit(documents())
    assert fit(documents()[:, [0]]).algorithm_ == "lloyd"
