"""New points against fitted centres."""

import functools
import math
import re
from collections.abc import Callable
from typing import Any

from . import _core
from ._arrays import SPARSE, Place
from ._values import Array, center_type, problem_lengths, to_host, type_name


class Query:
    """Points and centres meet in float64 if either has it, so that neither is rounded.

    The library reads narrower points against float32 centres only. Against float64 ones they are
    widened a block at a time: some rows, or some problems of a batch.
    Sparse points are widened whole.
    """

    def __init__(
        self, place: Place, X: Array, centers: Array, scaling: Array | None, options: _core.Options
    ) -> None:
        self._centers = place.dense(centers, max(center_type(X), center_type(centers)))
        self._type = type_name(self._centers)
        X = place.dense(X, self._type) if place is SPARSE else X
        self._place, self._X, self._scaling, self._options = place, X, scaling, options
        self._widens = self._type != center_type(X)
        shape = tuple(self._centers.shape)
        if len(shape) != X.ndim or (*shape[:-2], shape[-1]) != (*X.shape[:-2], X.shape[-1]):
            raise ValueError(
                f"X has the shape {tuple(X.shape)}, which does not match cluster_centers_, {shape}."
            )
        self.k = shape[-2]
        self._lengths: Array | None = None

    def within(self, lengths: Any) -> "Query":
        """Keeps each problem of a batch to its first rows."""
        self._lengths = problem_lengths(lengths, self._X)
        return self

    def labels(self) -> Array:
        labels = self._for_each_row("int32")
        self._run(_core.predict, None, labels, None)
        return labels

    def leaves(self, halves: Array) -> Array:
        """The labels by a tree, whose nodes the centres are."""
        labels = self._for_each_row("int32")
        self._run(functools.partial(_core.predict_tree, halves), None, labels)
        return labels

    def distances(self) -> Array:
        distances = self._for_each_row(self._type, self.k)
        self._run(_core.distances, None, distances)
        return distances

    def nearest_labels(self, m: int) -> Array:
        labels = self._for_each_row("int32", m)
        self._run(_core.nearest, None, labels, None)
        return labels

    def nearest(self, m: int, squared: bool) -> tuple[Array, Array]:
        """The distances and the labels."""
        labels, squares = self._for_each_row("int32", m), self._for_each_row("float64", m)
        self._run(_core.nearest, None, labels, squares)
        return squares if squared else self._place.roots(squares, self._type), labels

    def inertias(self, sample_weight: Any) -> list[float]:
        """One a problem."""
        weights = self._place.weights(sample_weight, self._X)
        if self._X.ndim == 3 or not self._widens:
            blocks = self._run(_core.predict, weights, None, None)
            return [report.inertia for reports in blocks for report in reports]
        # The blocks' inertias are rounded. fsum rounds the whole sum once, as the library does.
        squares = self._for_each_row("float64")
        self._run(_core.predict, weights, None, squares)
        terms = to_host(squares) if weights is None else to_host(squares) * to_host(weights)
        return [math.fsum(terms.data)]

    def _for_each_row(self, dtype: str, *shape: int) -> Array:
        return self._place.empty((*self._X.shape[:-1], *shape), dtype)

    def _run(self, call: Callable[..., Any], weights: Array | None, *outputs: Array) -> list[Any]:
        """Fills the outputs, and returns what `call` does for each block."""
        X, centers, lengths = self._X, self._centers, self._lengths
        if not self._widens:
            return [self._call(call, X, weights, lengths, centers, *outputs)]
        batch = X.ndim == 3
        step = max(self._place.block_bytes // (8 * math.prod(X.shape[1:])), 1 if batch else self.k)
        results = []
        for first in range(0, len(X), step):
            part = slice(first, first + step)
            arguments = (
                weights if weights is None or weights.ndim < X.ndim - 1 else weights[part],
                None if lengths is None else lengths[part],
                centers[part] if batch else centers,
                *(None if output is None else output[part] for output in outputs),
            )
            try:
                results.append(self._call(call, self._place.dense(X[part], "float64"), *arguments))
            except ValueError as error:
                raise _counted_from(first, "problem" if batch else "row", error) from None
        return results

    def _call(
        self,
        call: Callable[..., Any],
        X: Array,
        weights: Array | None,
        lengths: Array | None,
        *arrays: Array | None,
    ) -> Any:
        centers, *outputs = map(self._place.export, arrays)
        points = self._place.describe(X, weights, self._scaling, lengths)
        return call(points, centers, self._options, *outputs)


def _counted_from(first: int, noun: str, error: ValueError) -> ValueError:
    """An error in a block, with its place in the whole array."""
    return ValueError(re.sub(rf"(?<=^{noun} )\d+", lambda at: str(first + int(at[0])), str(error)))
