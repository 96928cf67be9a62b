"""PyTorch and CuPy arrays on the GPU, against NumPy arrays on the CPU."""

import pickle
import subprocess

import numpy as np
import pytest
from problems import (
    NARROW_TYPES,
    answers,
    assert_same_answers,
    assert_same_bits,
    assert_same_fit,
    blobs,
    narrow_blobs,
)

import keymeans
from keymeans import BatchedKMeans, BisectingKMeans, KMeans, _arrays, kmeans_plusplus

pytestmark = pytest.mark.gpu

X = blobs(5000, 24, dtype=np.float32)
WEIGHTS = np.random.default_rng(0).uniform(size=len(X))
BUSY_CYCLES = 200_000_000  # about a tenth of a second


class Torch:
    def __init__(self):
        self.module = pytest.importorskip("torch")
        if not self.module.cuda.is_available():
            pytest.skip("this PyTorch has no CUDA")

    def upload(self, array):
        if array.dtype.name == "bfloat16":
            return self.upload(array.astype(np.float32)).bfloat16()
        return self.module.tensor(array, device="cuda")

    def allocated_by(self, work):
        """At least the most bytes that the library's arrays hold at once, beyond those before."""
        cuda = self.module.cuda
        cuda.reset_peak_memory_stats()
        before = cuda.memory_allocated()
        work()
        return cuda.max_memory_allocated() - before

    def holds(self, array):
        return isinstance(array, self.module.Tensor) and array.is_cuda

    def address(self, array):
        return array.data_ptr()

    def other_stream(self):
        self.module.cuda.synchronize()
        return self.module.cuda.stream(self.module.cuda.Stream())

    def keep_stream_busy(self):
        self.module.cuda._sleep(BUSY_CYCLES)


class CuPy:
    def __init__(self):
        self.module = pytest.importorskip("cupy")

    def upload(self, array):
        if array.dtype.name == "bfloat16" and int(self.module.__version__.split(".")[0]) < 14:
            pytest.skip("this CuPy has no bfloat16")
        return self.module.asarray(array)

    def allocated_by(self, work):
        pool = self.module.cuda.MemoryPool()
        with self.module.cuda.using_allocator(pool.malloc):
            work()
        return pool.total_bytes()

    def holds(self, array):
        return isinstance(array, self.module.ndarray)

    def address(self, array):
        return array.data.ptr

    def other_stream(self):
        self.module.cuda.Device().synchronize()
        return self.module.cuda.Stream(non_blocking=True)

    def keep_stream_busy(self):
        body = f"for (long long start = clock64(); clock64() - start < {BUSY_CYCLES};) {{}}"
        source = f'extern "C" __global__ void spin() {{ {body} }}'
        self.module.RawKernel(source, "spin")((1,), (1,), ())


@pytest.fixture(params=[Torch, CuPy])
def gpu(request):
    return request.param()


def fit(points, weights=None, estimator=KMeans, **parameters):
    if isinstance(points, np.ndarray):
        parameters.setdefault("device", "cpu")
    return estimator(9, random_state=0, **parameters).fit(points, sample_weight=weights)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int32"])
def test_same_bits_and_the_results_stay_on_the_gpu(gpu, dtype):
    host = (X * 10).astype(dtype)
    points = gpu.upload(host)
    model, expected = fit(points), fit(host)
    assert_same_fit(model, expected)
    labels, distances = model.predict(points), model.transform(points)
    assert all(map(gpu.holds, (model.cluster_centers_, model.labels_, labels, distances)))
    assert_same_bits(labels, expected.labels_)
    assert_same_bits(distances, expected.transform(host))
    assert model.score(points) == -expected.inertia_


@pytest.mark.parametrize(
    "parameters",
    [
        {"init": "random"},
        {"init": "scalable"},
        {"init": X[:9]},
        {"init": lambda points, k, random_state: points[k : 2 * k], "n_init": 1},
        {"metric": "cosine"},
        {"refine": True},
        {"max_samples": 0.5},
    ],
    ids=["random", "scalable", "array", "callable", "cosine", "refine", "max_samples"],
)
def test_features_with_weights_from_either_side(gpu, parameters):
    expected = fit(X, WEIGHTS, **parameters)
    for weights in (WEIGHTS, gpu.upload(WEIGHTS)):
        assert_same_fit(fit(gpu.upload(X), weights, **parameters), expected)


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"init": "k-means++", "n_init": 2, "metric": "cosine"},
        {"init": lambda points, k, random_state: points[:k]},
    ],
    ids=["random", "cosine", "callable"],
)
def test_bisecting(gpu, parameters):
    points, expected = gpu.upload(X), fit(X, WEIGHTS, BisectingKMeans, **parameters)
    model = fit(points, WEIGHTS, BisectingKMeans, **parameters)
    assert_same_fit(model, expected)
    labels = model.predict(points)
    assert all(map(gpu.holds, (model.cluster_centers_, model.labels_, labels)))
    assert_same_bits(labels, expected.labels_)
    assert_same_bits(model.predict(X), expected.labels_)


def test_rows_are_read_in_place_and_other_layouts_are_copied(gpu):
    view = gpu.upload(X)[1::2, 3:20]
    assert gpu.address(_arrays.place_of(view).points(view, 2)) == gpu.address(view)
    assert_same_fit(fit(view), fit(X[1::2, 3:20]))
    assert_same_fit(fit(gpu.upload(X.T.copy()).T), fit(X))


@pytest.mark.parametrize("dtype", [*NARROW_TYPES, "float32"])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_every_type_gives_the_bits_of_float32(gpu, dtype, metric):
    host = narrow_blobs(len(X), 27, dtype)
    points, wide = gpu.upload(host), host.astype(np.float32)
    for rows in (np.s_[:], np.s_[:, 1:20]):
        model, expected = (fit(x[rows], WEIGHTS, metric=metric) for x in (points, wide))
        assert_same_fit(model, expected)
        assert model.refined_ == expected.refined_ and model.route_
        *arrays, score = answers(model, points[rows], WEIGHTS)
        assert all(map(gpu.holds, arrays))
        assert_same_answers([*arrays, score], answers(expected, wide[rows], WEIGHTS))


@pytest.mark.parametrize("dtype", NARROW_TYPES)
def test_narrow_starts_batches_and_layouts(gpu, dtype):
    host = narrow_blobs(2000, 27, dtype)
    points, wide = gpu.upload(host), host.astype(np.float32)
    assert_same_answers(*(kmeans_plusplus(x, 9, random_state=0) for x in (points, wide)))
    assert_same_fit(fit(points, init=points[:9]), fit(wide, init=wide[:9]))
    assert_same_fit(fit(gpu.upload(host.T.copy()).T), fit(wide))
    assert_same_fit(fit(host, device="cuda"), fit(wide))
    views = (x.reshape(2000, 3, 9).swapaxes(0, 1) for x in (points, wide))
    assert_same_fit(*(fit(view, estimator=BatchedKMeans) for view in views))


@pytest.mark.parametrize("dtype", NARROW_TYPES)
def test_narrow_points_are_not_widened(gpu, dtype):
    host = narrow_blobs(20_000, 256, dtype)
    view = gpu.upload(host)[::2, 1:]
    assert gpu.address(_arrays.place_of(view).points(view, 2)) == gpu.address(view)
    assert gpu.allocated_by(lambda: fit(view, max_iter=2).kneighbors(view, 2)) < host.nbytes / 4


@pytest.mark.parametrize("dtype", [*NARROW_TYPES, "float32"])
def test_narrow_points_against_float64_centres(gpu, dtype, monkeypatch):
    monkeypatch.setattr(_arrays.Gpu, "block_bytes", 100_000)
    host = narrow_blobs(len(X), 27, dtype)
    points, wide = gpu.upload(host), host.astype(np.float64)
    model = fit(wide)
    expected = answers(model, wide, WEIGHTS)
    assert_same_answers(answers(model.set_params(device="auto"), points, WEIGHTS), expected)
    assert gpu.allocated_by(lambda: model.predict(points)) < wide.nbytes / 2


def test_a_standardised_model_with_reordered_centres(gpu, bin_dir, tmp_path):
    np.save(tmp_path / "points.npy", X * np.arange(1, 25, dtype=np.float32))
    words = [
        "fit",
        "points.npy",
        "-k",
        "9",
        "--standardize",
        "--device",
        "cpu",
        "--model",
        "model.csv",
    ]
    subprocess.run([bin_dir / "keymeans", *words], cwd=tmp_path, check=True, capture_output=True)
    model, host = KMeans.load(tmp_path / "model.csv"), narrow_blobs(1000, 24, "int8")
    expected = answers(model, host)
    assert_same_answers(answers(model, gpu.upload(host)), expected)
    model.cluster_centers_ = gpu.upload(model.cluster_centers_[::-1].copy())
    assert_same_bits(model.predict(gpu.upload(host)), 8 - expected[0])


@pytest.mark.parametrize("method", ["fit_predict", "predict"])
def test_waits_for_points_that_another_stream_is_still_writing(gpu, method):
    source, zeros = gpu.upload(X), gpu.upload(np.zeros_like(X))
    model, points = fit(source), gpu.upload(X)
    # A first round loads the kernels and fills the allocator's cache: both wait for every stream.
    with gpu.other_stream():
        for _ in range(2):
            points[...] = zeros
            gpu.keep_stream_busy()
            points[...] = source
            assert_same_bits(getattr(model, method)(points), fit(X).labels_)


def test_a_model_serves_points_from_anywhere(gpu, tmp_path):
    points = gpu.upload(X)
    model, expected = fit(points), fit(X).set_params(device="auto")
    assert isinstance(model.predict(X), np.ndarray)
    assert_same_bits(model.predict(X), expected.labels_)
    assert gpu.holds(expected.predict(points))
    assert_same_bits(expected.predict(points), expected.labels_)
    assert_same_fit(pickle.loads(pickle.dumps(model)), expected)
    model.save(tmp_path / "model.csv")
    assert_same_bits(KMeans.load(tmp_path / "model.csv").predict(points), expected.labels_)


def test_batched_view(gpu):
    view, points = (x.reshape(len(X), 3, 8).swapaxes(0, 1) for x in (X, gpu.upload(X)))
    model = fit(points, estimator=BatchedKMeans)
    assert_same_fit(model, fit(view, estimator=BatchedKMeans))
    assert_same_bits(model.predict(points), model.labels_)


def test_kmeans_plusplus(gpu):
    results = kmeans_plusplus(gpu.upload(X), 9, random_state=0)
    for result, expected in zip(results, kmeans_plusplus(X, 9, random_state=0), strict=True):
        assert gpu.holds(result)
        assert_same_bits(result, expected)


def test_refusals(gpu):
    host = X.copy()
    host[57, 3] = np.nan
    with pytest.raises(ValueError, match="row 57.*column 3"):
        fit(gpu.upload(host))
    with pytest.raises(ValueError, match="n_samples, n_features"):
        fit(gpu.upload(X[0]))
    with pytest.raises(ValueError, match="GPU"):
        fit(gpu.upload(X), device="cpu")
    points, imaginary = gpu.upload(X), gpu.upload(X + 1j)
    with pytest.raises(ValueError, match="X holds complex"):
        fit(imaginary)
    with pytest.raises(ValueError, match="init holds complex"):
        fit(points, init=imaginary[:9])
    with pytest.raises(ValueError, match="sample_weight holds complex"):
        fit(points, imaginary[:, 0])
    with pytest.raises(ValueError, match="sample_weight is a masked array"):
        fit(points, np.ma.masked_less(WEIGHTS, 0.5))


def test_bfloat16_and_gradients():
    tensor = Torch().upload(X).requires_grad_()
    assert_same_fit(fit(tensor), fit(X))
    assert_same_fit(fit(tensor.bfloat16()), fit(tensor.bfloat16().float().numpy(force=True)))


@pytest.mark.parametrize("where", [{}, {"memory_limit": "8M"}], ids=str)
def test_numpy_points_on_the_gpu(where):
    host = blobs(200_000, 24, dtype=np.float32)
    assert_same_fit(fit(host, device="cuda:0", max_iter=5, **where), fit(host, max_iter=5))


def test_release_memory_gives_back_what_a_fit_kept():
    free_bytes = Torch().module.cuda.mem_get_info
    host = blobs(1_000_000, 16, dtype=np.float32)
    fit(host, device="cuda", max_iter=1)
    before, _ = free_bytes()
    keymeans.release_memory()
    assert free_bytes()[0] - before >= host.nbytes // 2
