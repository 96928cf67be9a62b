"""Where a call's arrays live: in NumPy on the host, or in PyTorch or CuPy on one GPU."""

import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from . import _core, _sparse
from ._values import (
    STORED_TYPES,
    Array,
    center_type,
    is_instance,
    numbers,
    refuse_lossy,
    to_host,
    type_name,
)

Shape: TypeAlias = tuple[int, ...]

# DLPack's number for CUDA's default stream, where the library works on points that are on a GPU.
DEFAULT_STREAM = 1

KEPT = (np.float64, np.float32, np.float16, np.int8, np.uint8)  # any other type becomes the first


class Place:
    """The host. The subclasses are for the arrays of other libraries."""

    block_bytes = 16 << 20  # of points that are widened at a time

    def active(self) -> AbstractContextManager[Any]:
        """Everything below runs inside this context."""
        return nullcontext()

    def empty(self, shape: Shape, dtype: str) -> Array:
        return np.empty(shape, dtype)

    def dense(self, value: Any, dtype: str) -> Array:
        """`value`, from anywhere, as a C-ordered array here. It is copied only if it must be."""
        return np.require(to_host(value), dtype, ["C_CONTIGUOUS", "ALIGNED", "ENSUREARRAY"])

    def export(self, array: Array | None) -> Any:
        """What the extension takes for `array`."""
        return array

    def describe(
        self,
        X: Array,
        weights: Array | None = None,
        scaling: Array | None = None,
        lengths: Array | None = None,
    ) -> _core.Points:
        """What the extension takes for the results of `points` and `weights`."""
        name = type_name(X)
        values = self._bits(X) if name == "bfloat16" else X
        return _core.Points(
            self.export(values), STORED_TYPES[name], self.export(weights), scaling, lengths
        )

    def roots(self, squares: Array, dtype: str) -> Array:
        """The square roots, finished on return. It overwrites `squares`."""
        return np.sqrt(squares, out=squares).astype(dtype, copy=False)

    def _bits(self, X: Array) -> Array:
        """A view of bfloat16 values in a type that can be exported."""
        return X.view(np.int16)

    def _check(self, X: Any, ndim: int) -> Array:
        plain = isinstance(X, np.ndarray) and not isinstance(X, np.matrix)
        if plain and type_name(X) in STORED_TYPES and X.ndim == ndim and X.size:
            return np.asarray(X)  # check_array takes longer, and does not know bfloat16
        # The library finds NaN and infinity in a pass that it makes anyway, and names their place.
        return check_array(
            to_host(X), dtype=KEPT, ensure_all_finite=False, allow_nd=ndim > 2, input_name="X"
        )

    def _byte_layout(self, X: Array) -> tuple[int, Shape]:
        """The address and the strides."""
        return X.__array_interface__["data"][0], X.strides

    def points(self, X: Any, ndim: int) -> Array:
        """`X` in a type and a layout that the library reads, with no copy if it is so already."""
        refuse_lossy("X", X)
        X = self._check(X, ndim)
        if X.ndim != ndim or 0 in X.shape:
            wanted = "(n_samples, n_features)"
            if ndim == 3:
                wanted = "(n_problems, n_samples, n_features)"
            raise ValueError(f"Expected a non-empty array of shape {wanted}, got {tuple(X.shape)}.")
        if type_name(X) not in STORED_TYPES:
            return self.dense(X, center_type(X))
        return X if self._has_rows(X) else self.dense(X, type_name(X))

    def _has_rows(self, X: Array) -> bool:
        """Whether each row is contiguous and aligned, and follows the one before it."""
        address, strides = self._byte_layout(X)
        *_, n, d = X.shape
        return (
            all(step >= 0 and step % X.itemsize == 0 for step in (address, *strides))
            and (d == 1 or strides[-1] == X.itemsize)
            and (n == 1 or strides[-2] >= d * X.itemsize)
        )

    def weights(self, sample_weight: Any, X: Array) -> Array | None:
        """One float64 a row. The problems of a batch may share their weights."""
        if sample_weight is None:
            return None
        n = X.shape[-2]
        weights = self.dense(numbers("sample_weight", sample_weight), "float64")
        if weights.ndim == 0:
            weights = self.dense(np.full(n, float(weights)), "float64")
        shape, expected = tuple(weights.shape), tuple(X.shape[:-1])
        if shape not in ((n,), expected):
            raise ValueError(f"sample_weight has the shape {shape}, but X needs {expected}.")
        if not weights.any():
            raise ValueError("Every sample weight is zero.")
        return weights


class Sparse(Place):
    """The points are sparse, and become SciPy's CSR rows on the host. The rest is NumPy's."""

    def points(self, X: Any, ndim: int) -> Array:
        if ndim != 2:
            raise TypeError("Sparse data was passed, but a batch of problems needs dense data.")
        return _sparse.rows(X)

    def dense(self, value: Any, dtype: str) -> Array:
        """Sparse points only change their type."""
        if sparse.issparse(value):
            return _sparse.with_type(value, dtype)
        return super().dense(value, dtype)

    def describe(
        self,
        X: Array,
        weights: Array | None = None,
        scaling: Array | None = None,
        lengths: Array | None = None,
    ) -> _core.Points:
        return _sparse.describe(X, weights, scaling)


class Tensors(Place):
    """The points are a PyTorch tensor."""

    def _bits(self, X: Array) -> Array:
        return X.view(sys.modules["torch"].int16)

    def _check(self, X: Any, ndim: int) -> Array:
        return X.detach()

    def _byte_layout(self, X: Array) -> tuple[int, Shape]:
        return X.data_ptr(), tuple(step * X.itemsize for step in X.stride())


class HostBfloat16(Tensors):
    """NumPy has no bfloat16 of its own, so such points stay a tensor. The rest is NumPy's."""

    def dense(self, value: Any, dtype: str) -> Array:
        return value.contiguous() if dtype == "bfloat16" else super().dense(value, dtype)

    def export(self, array: Array | None) -> Any:
        return to_host(array)


class Gpu(Place):
    block_bytes = 128 << 20

    def __init__(self, device: Any) -> None:
        self.device = device

    def export(self, array: Array | None) -> Any:
        # This makes the library's stream wait for the work queued on the caller's current one.
        # Outputs need that too, since a caching allocator hands out memory that is still in use.
        return None if array is None else array.__dlpack__(stream=DEFAULT_STREAM)


class Torch(Gpu, Tensors):
    def active(self) -> AbstractContextManager[Any]:
        return sys.modules["torch"].cuda.device(self.device)

    def empty(self, shape: Shape, dtype: str) -> Array:
        torch = sys.modules["torch"]
        return torch.empty(shape, dtype=getattr(torch, dtype), device=self.device)

    def dense(self, value: Any, dtype: str) -> Array:
        torch = sys.modules["torch"]
        if not isinstance(value, torch.Tensor):
            value = torch.tensor(super().dense(value, dtype))
        return value.detach().to(self.device, getattr(torch, dtype)).contiguous()

    def roots(self, squares: Array, dtype: str) -> Array:
        result = self.dense(squares.sqrt_(), dtype)
        sys.modules["torch"].cuda.current_stream().synchronize()
        return result


class CuPy(Gpu):
    def active(self) -> AbstractContextManager[Any]:
        return sys.modules["cupy"].cuda.Device(self.device.id)

    def empty(self, shape: Shape, dtype: str) -> Array:
        return sys.modules["cupy"].empty(shape, dtype)

    def dense(self, value: Any, dtype: str) -> Array:
        cupy = sys.modules["cupy"]
        if not isinstance(value, cupy.ndarray):
            value = super().dense(value, dtype)
        return cupy.asarray(value, dtype, order="C")

    def roots(self, squares: Array, dtype: str) -> Array:
        cupy = sys.modules["cupy"]
        result = self.dense(cupy.sqrt(squares, out=squares), dtype)
        cupy.cuda.get_current_stream().synchronize()
        return result

    def _check(self, X: Any, ndim: int) -> Array:
        return X

    def _byte_layout(self, X: Array) -> tuple[int, Shape]:
        return X.data.ptr, X.strides


HOST, SPARSE = Place(), Sparse()


def place_of(X: Any) -> Place:
    """Where a call on the points `X` leaves its results."""
    if _sparse.is_sparse(X):
        return SPARSE
    if is_instance(X, "torch", "Tensor"):
        if X.is_cuda:
            return Torch(X.device)
        return HostBfloat16() if X.is_cpu and type_name(X) == "bfloat16" else HOST
    return CuPy(X.device) if is_instance(X, "cupy", "ndarray") else HOST
