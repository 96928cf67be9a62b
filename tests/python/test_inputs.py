"""Types and layouts of points on the host."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from problems import assert_same_bits, assert_same_fit, blobs, peak_bytes

from keymeans import BatchedKMeans, KMeans, kmeans_plusplus

X = blobs(5000, 32, dtype=np.float32)


def fit(points, **arguments):
    return KMeans(4, random_state=0, refine=False).fit(points, **arguments)


def mapped(folder):
    np.save(folder / "points.npy", X)
    return np.load(folder / "points.npy", mmap_mode="r")


def unaligned(_):
    return np.frombuffer(b"." + X.tobytes(), X.dtype, offset=1).reshape(X.shape)


IN_PLACE = {
    "array": lambda _: X,
    "read-only memory map": mapped,
    "data frame": lambda _: pd.DataFrame(X, copy=False),
    "some columns": lambda _: np.hstack([X, X])[:, :32],
    "every other row": lambda _: np.repeat(X, 2, axis=0)[::2],
}
COPIED = {
    "Fortran order": lambda _: np.asfortranarray(X),
    "every other column": lambda _: np.repeat(X, 2, axis=1)[:, ::2],
    "rows backwards": lambda _: X[::-1].copy()[::-1],
    "unaligned": unaligned,
    "data frame by columns": lambda _: pd.DataFrame(dict(enumerate(X.T))),
}


@pytest.mark.parametrize("layout", [*IN_PLACE, *COPIED])
def test_every_layout_gives_the_same_bits_and_is_copied_only_if_it_must_be(layout, tmp_path):
    expected = fit(X)
    points = {**IN_PLACE, **COPIED}[layout](tmp_path)
    model = fit(points)
    labels = model.predict(points)
    peak = peak_bytes(lambda: fit(points).predict(points))
    assert (peak < X.nbytes / 2) == (layout in IN_PLACE)
    assert_same_fit(model, expected)
    assert_same_bits(labels, expected.labels_)
    assert_same_bits(np.asarray(points), X)


def test_overlapping_and_repeated_rows():
    windows = np.lib.stride_tricks.sliding_window_view(X[0], 4)
    assert_same_fit(fit(windows), fit(windows.copy()))
    assert_same_bits(fit(X).predict(np.broadcast_to(X[7], (3, 32))), fit(X).labels_[[7, 7, 7]])


def test_one_row_and_one_column():
    assert_same_fit(fit(X[:, 3:4]), fit(X[:, 3:4].copy()))
    assert_same_bits(fit(X).predict(X[9][None]), fit(X).labels_[9:10])


@pytest.mark.parametrize(
    ("given", "used"),
    [(given, "f4") for given in ("f2", "f4", "i1", "u1")]
    + [(given, "f8") for given in (">f8", "i2", "u2", "i4", "i8", "?")],
)
def test_types(given, used):
    points = (X * (X > 0)).astype(given)
    model = fit(points)
    assert model.cluster_centers_.dtype == model.transform(points).dtype == used
    assert_same_fit(model, fit(points.astype(used)))


def test_mixed_types_meet_in_float64():
    points = np.array([[1 - 1e-9], [1 + 0.5e-9]])
    wide = KMeans(2, init=points).fit(points)
    assert wide.predict(np.float32([[1]])).tolist() == [1]
    narrow = KMeans(2, init=[[0], [2]]).fit(np.float32([[0], [2]]))
    assert narrow.predict(points).tolist() == [0, 1]


POINTS = np.array([[1.0], [2], [8], [9], [-9999]])
USES = {
    "X": [
        lambda bad: KMeans(2).fit(bad),
        lambda bad: KMeans(2).fit(list(bad)),
        lambda bad: KMeans(2).fit(POINTS).predict(bad),
        lambda bad: BatchedKMeans(2).fit(bad[None]),
        lambda bad: kmeans_plusplus(bad, 2),
    ],
    "init": [
        lambda bad: KMeans(2, init=bad[3:]).fit(POINTS),
        lambda bad: KMeans(2, init=lambda *_, **__: list(bad[3:])).fit(POINTS),
    ],
    "sample_weight": [
        lambda bad: KMeans(2).fit(POINTS, sample_weight=abs(bad[:, 0]).astype(bad.dtype)),
        lambda bad: KMeans(2).fit(POINTS).score(POINTS, sample_weight=bad[4, 0]),
    ],
    "cluster_centers_": [lambda bad: with_centers(bad[3:]).predict(POINTS)],
}


def with_centers(centers):
    model = KMeans(2)
    model.cluster_centers_ = centers
    return model


@pytest.mark.parametrize("name", USES)
def test_masked_and_complex_values_are_refused_by_name(name):
    for use in USES[name]:
        with pytest.raises(ValueError, match=f"{name} is a masked array"):
            use(np.ma.masked_equal(POINTS, -9999))
        with pytest.raises(ValueError, match=f"{name} holds complex values"):
            use(POINTS + 1j)


def test_complex_columns_are_refused():
    with pytest.raises(ValueError, match="Complex"):
        fit(pd.DataFrame(POINTS + 1j))
    with pytest.raises(ValueError, match="sample_weight holds complex"):
        fit(POINTS, sample_weight=pd.Series(POINTS[:, 0] + 1j))


def test_a_mask_that_hides_nothing_is_harmless():
    assert_same_fit(fit(np.ma.masked_invalid(X)), fit(X))


@pytest.mark.parametrize("value", [np.nan, -np.inf])
def test_a_bad_value_is_located_and_the_last_fit_survives(value):
    model, points = fit(X), X[:, :5].copy()
    points[57, 3] = value
    with pytest.raises(ValueError, match="row 57.*column 3"):
        model.fit(points)
    assert_same_bits(model.predict(X), model.labels_)


@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        (np.ones(7), "sample_weight has the shape"),
        (np.ones((len(X), 1)), "sample_weight has the shape"),
        (np.arange(len(X)) - 1, "row 0"),
        (np.arange(len(X)) < 3, "weight"),
    ],
)
def test_bad_weights_are_refused(weights, cause):
    with pytest.raises(ValueError, match=cause):
        fit(X, sample_weight=weights)


def test_centers_assigned_by_hand_are_used_and_checked():
    model = fit(X[:, :2])
    model.cluster_centers_ = [[0, 0], [9, 9]]
    assert model.predict([[8, 8], [1, 1]]).tolist() == [1, 0]
    model.cluster_centers_ = np.zeros((2, 1))
    with pytest.raises(ValueError, match="does not match cluster_centers_"):
        model.predict([[8, 8]])


def test_tensors_on_the_cpu_give_numpy_results():
    torch = pytest.importorskip("torch")
    tensor = torch.tensor(X, requires_grad=True)
    assert_same_fit(fit(tensor), fit(X))
    assert isinstance(fit(tensor).labels_, np.ndarray)
    assert_same_fit(fit(tensor.bfloat16()), fit(tensor.bfloat16().float()))
    assert_same_fit(fit(tensor.to_sparse()), fit(scipy.sparse.csr_array(X)))
