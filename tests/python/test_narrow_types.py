"""16-bit and 8-bit points on the host: the bits of float32, with no widened copy."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from problems import (
    NARROW_TYPES,
    answers,
    assert_same_answers,
    assert_same_bits,
    assert_same_fit,
    narrow_blobs,
    peak_bytes,
)

from keymeans import BatchedKMeans, KMeans, _arrays, kmeans_plusplus

each_type = pytest.mark.parametrize("dtype", NARROW_TYPES)


def fit(points, weights=None, estimator=KMeans, **parameters):
    return estimator(7, random_state=0, **parameters).fit(points, sample_weight=weights)


@each_type
@pytest.mark.parametrize(
    "parameters",
    [{}, {"tol": 1e-4}, {"metric": "cosine"}, {"init": "scalable"}, {"max_samples": 0.5}],
    ids=str,
)
def test_gives_the_bits_of_float32(dtype, parameters):
    points = narrow_blobs(500, 13, dtype)
    wide, weights = points.astype(np.float32), np.arange(500) % 5 / 3
    model, expected = fit(points, weights, **parameters), fit(wide, weights, **parameters)
    assert_same_fit(model, expected)
    assert_same_answers(answers(model, points, weights), answers(expected, wide, weights))


@each_type
def test_starts_and_batches(dtype):
    points = narrow_blobs(500, 15, dtype)
    wide = points.astype(np.float32)
    assert_same_answers(*(kmeans_plusplus(x, 7, random_state=0) for x in (points, wide)))
    assert_same_fit(fit(points, init=points[:7]), fit(wide, init=wide[:7]))
    between = wide[:7] + 0.3  # which the points' type cannot hold
    assert_same_fit(fit(points, init=between, max_iter=1), fit(wide, init=between, max_iter=1))
    view, wide_view = (x.reshape(500, 3, 5).swapaxes(0, 1) for x in (points, wide))
    batch = fit(view, estimator=BatchedKMeans)
    assert_same_fit(batch, fit(wide_view, estimator=BatchedKMeans))
    assert_same_bits(batch.predict(view), batch.labels_)


def test_a_callable_start_does_not_wrap_around():
    def below_the_first(points, k, random_state):
        return points[:k] - points.max()

    points = narrow_blobs(500, 3, "uint8")
    parameters = {"init": below_the_first, "n_init": 1, "max_iter": 1}
    assert_same_fit(fit(points, **parameters), fit(points.astype(np.float32), **parameters))


@each_type
@pytest.mark.parametrize("layout", ["dense", "mapped", "strided", "Fortran order"])
def test_is_never_widened(dtype, layout, tmp_path):
    dense = narrow_blobs(4000, 101, dtype)
    dense.tofile(tmp_path / "points")
    points = {
        "dense": dense,
        "mapped": np.memmap(tmp_path / "points", dense.dtype, "r", shape=dense.shape),
        "strided": np.pad(np.repeat(dense, 2, axis=0), [(0, 0), (1, 1)], "edge")[::2, 1:-1],
        "Fortran order": np.asfortranarray(dense),
    }[layout]
    model = fit(dense.astype(np.float32), max_iter=2)
    assert_same_fit(fit(points, max_iter=2), model)
    copies = 1 if layout == "Fortran order" else 0
    peak = peak_bytes(lambda: fit(points, max_iter=2).predict(points))
    assert peak < (copies + 0.5) * dense.nbytes


PEAK_OF_A_FIT = """
import numpy as np, keymeans
def peak():
    return 1024 * int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
X = np.random.default_rng(0).integers(1, 256, (100_000, 512), np.uint8)
before = peak()
for metric in ("euclidean", "cosine"):
    model = keymeans.KMeans(16, max_iter=2, metric=metric, device="cpu", n_threads=2).fit(X)
    model.kneighbors(X, 2)
model.cluster_centers_ = model.cluster_centers_.astype(np.float64)
model.predict(X)
print((peak() - before) / X.nbytes)
"""


def test_the_library_makes_no_widened_copy_either():
    """The engine may keep one repacked copy, of the same width."""
    assert float(subprocess.check_output([sys.executable, "-c", PEAK_OF_A_FIT])) < 1.25


def test_data_frames():
    points = narrow_blobs(500, 4, "uint8")
    assert_same_fit(fit(pd.DataFrame(points)), fit(points))
    nullable = pd.DataFrame(points).astype("UInt8")
    nullable.iloc[57, 3] = pd.NA
    with pytest.raises(ValueError, match="row 57, column 3"):
        fit(nullable)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(_arrays.Place, "block_bytes", 30_000)


@pytest.mark.parametrize("dtype", [*NARROW_TYPES, "float32"])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_against_float64_centres_nothing_is_rounded(dtype, metric, small_blocks):
    points = narrow_blobs(3000, 64, dtype)
    wide, weights = points.astype(np.float64), np.random.default_rng(0).uniform(size=3000)
    model = fit(wide, metric=metric, max_iter=2)
    assert_same_answers(answers(model, points, weights), answers(model, wide, weights))
    assert model.score(points) == -model.inertia_
    assert peak_bytes(lambda: model.predict(points)) < points.nbytes / 2


def test_centres_that_float32_cannot_tell_apart():
    centers = np.array([[100 - 2e-9], [100 + 1e-9]])
    assert KMeans(2, init=centers).fit(centers).predict(np.uint8([[100]])).tolist() == [1]


@pytest.mark.parametrize("weights", [None, np.arange(500), np.arange(2500).reshape(5, 500)])
def test_a_batch_against_float64_centres(weights, small_blocks):
    points = narrow_blobs(500, 15, "int8").reshape(500, 5, 3).swapaxes(0, 1)
    batch = fit(points.astype(np.float64), weights, BatchedKMeans)
    assert_same_bits(batch.predict(points), batch.labels_)
    assert_same_bits(batch.score(points, sample_weight=weights), -batch.inertia_)


def test_a_bad_value_in_a_later_block_has_its_own_place(small_blocks):
    points = narrow_blobs(3000, 8, "float16")
    problems = points.reshape(6, 500, 8)
    model, batch = fit(points.astype(float)), fit(problems.astype(float), None, BatchedKMeans)
    points[2557, 3] = np.inf
    with pytest.raises(ValueError, match="row 2557, column 3 is infinity"):
        model.predict(points)
    with pytest.raises(ValueError, match="problem 5.*row 57, column 3"):
        batch.predict(problems)


@each_type
def test_tensors_on_the_cpu(dtype):
    torch = pytest.importorskip("torch")
    values = torch.tensor(narrow_blobs(4000, 101, "int8").clip(0))
    tensor, wide = values.to(getattr(torch, dtype)), values.float().numpy()
    model = fit(wide, max_iter=2)
    for points in (tensor, tensor.repeat_interleave(2, 0)[::2]):
        assert _arrays.place_of(points).points(points, 2).itemsize == tensor.itemsize
        assert peak_bytes(lambda x=points: model.predict(x)) < tensor.numel() / 2
        assert_same_fit(fit(points, max_iter=2), model)
        assert_same_answers(answers(model, points), answers(model, wide))
    assert_same_fit(fit(tensor.T.contiguous().T, max_iter=2), model)
    exact = fit(wide.astype(np.float64), max_iter=2)
    assert_same_answers(answers(exact, tensor), answers(exact, wide.astype(np.float64)))
