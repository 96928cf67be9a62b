"""Sparse points of any format or library as SciPy's CSR rows, which the library reads in place."""

import sys
from typing import Any

import numpy as np
from scipy import sparse

from . import _core
from ._values import STORED_TYPES, Array, center_type, is_instance, to_host, type_name


def is_sparse(X: Any) -> bool:
    if is_instance(X, "torch", "Tensor"):
        return bool(X.layout != sys.modules["torch"].strided)
    if is_instance(X, "pandas", "DataFrame"):
        kind = sys.modules["pandas"].SparseDtype
        return X.shape[1] > 0 and all(isinstance(t, kind) and t.fill_value == 0 for t in X.dtypes)
    return sparse.issparse(X) or is_instance(X, "cupyx.scipy.sparse", "spmatrix")


def _in_scipy(X: Any) -> Any:
    if is_instance(X, "torch", "Tensor"):
        entries = X.detach().to_sparse_coo().coalesce()
        values, places = to_host(entries.values()), tuple(to_host(entries.indices()))
        wide = values.astype(np.float32) if values.dtype == np.float16 else values
        return sparse.coo_array((wide, places), shape=tuple(X.shape))
    if is_instance(X, "pandas", "DataFrame"):
        mixed = X.dtypes.nunique() > 1  # bool beside numbers would become objects
        common = np.result_type(*{kind.subtype for kind in X.dtypes})
        return (
            X.astype(sys.modules["pandas"].SparseDtype(common, 0)) if mixed else X
        ).sparse.to_coo()
    return X if sparse.issparse(X) else X.get()


def _check_indices(name: str, indices: Array, count: int) -> None:
    if indices.size and not 0 <= indices.min() <= indices.max() < count:
        at = int(((indices < 0) | (indices >= count)).argmax())
        raise ValueError(f"X.{name}[{at}] is {indices[at]}, which is not from 0 to {count - 1}.")


def _check_lengths(X: Any, lines: int) -> None:
    """What the library cannot check, since it is not told how long the arrays are."""
    if X.indptr.shape != (lines + 1,):
        raise ValueError(f"X.indptr has the shape {X.indptr.shape}, and needs {lines + 1} values.")
    stored, last = min(len(X.data), X.indices.size), int(X.indptr.argmax())
    if X.indptr[last] > stored:
        raise ValueError(f"X.indptr[{last}] is {X.indptr[last]}, but X stores {stored} values.")


def _check_for_scipy(X: Any) -> None:
    """SciPy converts without looking, so a wrong index would crash it or lose a value."""
    if X.format == "coo":
        _check_indices("row", X.row, X.shape[0])
        _check_indices("col", X.col, X.shape[1])
    elif X.format in ("csr", "csc", "bsr"):
        blocks = X.blocksize if X.format == "bsr" else (1, 1)
        counts = [size // block for size, block in zip(X.shape, blocks, strict=True)]
        lines, places = counts[::-1] if X.format == "csc" else counts
        _check_lengths(X, lines)
        if (wrong := np.append(X.indptr[0] != 0, X.indptr[1:] < X.indptr[:-1])).any():
            at = int(wrong.argmax())
            raise ValueError(f"X.indptr[{at}] is {X.indptr[at]}, but it must rise from 0.")
        _check_indices("indices", X.indices[: X.indptr[-1]], places)


def rows(X: Any) -> Array:
    """CSR rows of float32 or float64. `X` is left as it is, and copied only if it must be."""
    X = _in_scipy(X)
    if X.ndim != 2 or 0 in X.shape:
        wanted = "(n_samples, n_features)"
        raise ValueError(f"Expected a non-empty array of shape {wanted}, got {X.shape}.")
    if X.dtype.kind == "c":
        raise ValueError("Complex data not supported, and X holds complex values.")
    is_narrow = X.dtype.itemsize < 4  # repeated entries add up in that type: True + True is True
    if X.format == "csr" and not is_narrow:
        _check_lengths(X, X.shape[0])
    else:
        _check_for_scipy(X)
        X = X.tocsr(copy=True)
        X.sum_duplicates()
    return with_type(X, center_type(X))


def with_type(X: Any, dtype: str) -> Array:
    """It shares the indices, where `astype` would copy and sort them."""
    if X.dtype == dtype:
        return X
    converted = type(X)(X.shape, dtype=dtype)
    converted.data, converted.indices, converted.indptr = X.data.astype(dtype), X.indices, X.indptr
    return converted


def describe(X: Any, weights: Array | None, scaling: Array | None) -> _core.Points:
    index = np.int32 if X.indices.dtype == X.indptr.dtype == np.int32 else np.int64
    values = np.require(X.data, None, ["C", "A"])
    columns, starts = (np.require(array, index, ["C", "A"]) for array in (X.indices, X.indptr))
    kind = STORED_TYPES[type_name(X)]
    return _core.Points(values, kind, weights, scaling, None, columns, starts, X.shape[1])
