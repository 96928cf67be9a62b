"""What an array of any library holds: its element type, and values that cannot be clustered."""

import functools
import sys
from typing import Any, TypeAlias

import numpy as np

from . import _core

Array: TypeAlias = Any  # of NumPy, PyTorch or CuPy, of which the last two are optional

STORED_TYPES = dict(_core.Type.__members__)  # those that the library reads in place, by name


def is_instance(value: object, module: str, name: str) -> bool:
    """Never imports the module: if nobody has, `value` is not of its types."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _is_array(value: object) -> bool:
    return (
        isinstance(value, np.ndarray)
        or is_instance(value, "torch", "Tensor")
        or is_instance(value, "cupy", "ndarray")
    )


def to_host(value: Any) -> Any:
    """A tensor or a CuPy array as a NumPy array, and anything else as it is."""
    if is_instance(value, "torch", "Tensor"):
        foreign = type_name(value).startswith(("bfloat", "float8"))  # to NumPy
        return (value.float() if foreign else value).numpy(force=True)
    return value.get() if is_instance(value, "cupy", "ndarray") else value


def type_name(array: Array) -> str:
    return _name_of(array.dtype)


@functools.cache
def _name_of(dtype: Any) -> str:
    return str(dtype).removeprefix("torch.")


def center_type(array: Array) -> str:
    """Of the centres of such points. Wide integers get float64, as in scikit-learn."""
    name = type_name(array)
    narrow = name != "float64" and (name in STORED_TYPES or name.startswith("float8"))
    return "float32" if narrow else "float64"


def _hides_values(value: Any) -> bool:
    if isinstance(value, np.ma.MaskedArray):
        return bool(np.ma.is_masked(value))
    return is_instance(value, "torch.masked", "MaskedTensor")


def refuse_lossy(name: str, value: Any) -> None:
    """A conversion to floats would drop a mask or an imaginary part, and go on with the rest."""
    listed = isinstance(value, list | tuple)
    if any(map(_hides_values, value)) if listed else _hides_values(value):
        raise ValueError(
            f"{name} is a masked array, and keymeans cannot skip what its mask hides. "
            "Fill those values, or drop their rows."
        )
    array = np.asarray(value) if listed else value
    if _is_array(array) and type_name(array).startswith(("complex", ">c")):
        raise ValueError(f"Complex data not supported, and {name} holds complex values.")


def numbers(name: str, value: Any) -> Array:
    """An argument other than the points, as a real array of its own library or else of NumPy."""
    if is_instance(value, "scipy.sparse", "sparray") or is_instance(
        value, "scipy.sparse", "spmatrix"
    ):
        value = value.toarray()  # centres that were picked from sparse rows
    refuse_lossy(name, value)
    return value if _is_array(value) else numbers(name, np.asarray(value))


def problem_lengths(lengths: Any, X: Array) -> Array | None:
    """The rows of each problem of the batch `X`, on the host. The library checks their range."""
    if lengths is None:
        return None
    array = to_host(numbers("lengths", lengths))
    if array.shape != (len(X),) or array.dtype.kind not in "iu":
        raise ValueError(
            f"lengths must be {len(X)} integers, one for each problem, "
            f"not {array.dtype} of the shape {array.shape}."
        )
    return np.ascontiguousarray(array, np.int64)
