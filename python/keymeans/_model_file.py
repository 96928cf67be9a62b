"""The model file of the `keymeans` tool."""

import os
from typing import NamedTuple, TypeAlias

import numpy as np

from . import _core, _parameters
from ._arrays import HOST
from ._values import Array, center_type, to_host

Path: TypeAlias = str | os.PathLike[str]

# The tool passes a name's bytes through, so one that is not UTF-8 must survive a load and a save.
MOST_COLUMNS = 1 << 20  # sparse points may have more
TEXT = ("utf-8", "surrogateescape")


class Scaling(NamedTuple):
    """What `keymeans fit --standardize` adds to a model."""

    means: Array
    scales: Array
    centers: Array  # in standardised units, exactly as they were fitted

    def columns(self) -> Array:
        """As the extension takes them."""
        return np.stack([self.means, self.scales])

    def unscaled(self) -> Array:
        """The fitted centres in the data's own units."""
        return (self.centers * self.scales + self.means).astype(self.centers.dtype)

    def standardized(self, centers: Array) -> Array:
        """`cluster_centers_`, which the user may have changed, in standardised units."""
        centers = HOST.dense(centers, center_type(centers))
        if centers.shape[1:] != self.means.shape:
            raise ValueError(
                f"cluster_centers_ has the shape {centers.shape}, but the model scales "
                f"{len(self.means)} columns."
            )
        loaded = self.unscaled()
        if np.array_equal(centers, loaded):
            return self.centers
        result = ((centers - self.means) / self.scales).astype(centers.dtype)
        # The way back rounds, so a centre that only changed its place keeps its fitted bits.
        fitted = dict(zip(map(bytes, loaded.astype(centers.dtype)), self.centers, strict=True))
        for row, center in zip(result, centers, strict=True):
            row[:] = fitted.get(bytes(center), row)
        return result


class Pieces(NamedTuple):
    """What mini-batches need in order to carry on."""

    weights: Array  # that each centre stands for
    seed: int
    steps: int
    rows: int
    starved: float


class Reach(NamedTuple):
    """How far the rows of `keymeans fit` lay from its centres, for `keymeans predict`."""

    distances: tuple[float, float]
    centers: Array  # it says nothing of any others


class Model(NamedTuple):
    centers: Array  # in the data's own units
    metric: str
    names: list[str]  # empty when the columns have none
    scaling: Scaling | None
    pieces: Pieces | None
    reach: Reach | None


def read(path: Path) -> Model:
    k, dtype, metric, names, distances, (weights, *counts), *arrays = _core.load_model(
        _encoded(path)
    )
    centers, fitted, means, scales = map(np.frombuffer, arrays)
    centers, fitted = (array.reshape(k, -1).astype(dtype) for array in (centers, fitted))
    scaling = Scaling(means, scales, fitted) if scales.size else None
    pieces = Pieces._make([np.frombuffer(weights), *counts]) if weights else None
    texts = [name.decode(*TEXT) for name in names]
    reach = Reach(distances, fitted.copy()) if distances else None
    return Model(centers, metric.name.lower(), texts, scaling, pieces, reach)


def write(path: Path, model: Model) -> None:
    scaling = model.scaling
    centers = scaling.standardized(model.centers) if scaling else to_host(model.centers)
    if centers.shape[-1] > MOST_COLUMNS:
        raise ValueError(f"A model file holds up to {MOST_COLUMNS} features. Pickle this one.")
    if model.names and len(model.names) != centers.shape[-1]:
        raise ValueError("feature_names_in_ does not match cluster_centers_.")
    if model.pieces and len(model.pieces.weights) != len(centers):
        raise ValueError("cluster_centers_ no longer has a row for each fitted cluster.")
    if any("\0" in name for name in model.names):
        raise ValueError("A model file cannot hold a feature name with a null character.")
    reach = model.reach
    _core.save_model(
        _encoded(path),
        center_type(centers),
        _parameters.metric(model.metric),
        [name.encode(*TEXT) for name in model.names],
        HOST.dense(centers, "float64"),
        scaling.columns() if scaling else None,
        model.pieces,
        reach.distances if reach and np.array_equal(reach.centers, centers) else None,
    )


def _encoded(path: Path) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError(f"The path {path!r} holds a null character.")
    return encoded
