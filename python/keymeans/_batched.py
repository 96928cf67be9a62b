"""Many problems in one call."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning

from . import _parameters
from ._arrays import place_of
from ._base import BaseKMeans
from ._values import Array, problem_lengths

MOST_NAMED = 8  # problems in a warning


class BatchedKMeans(BaseKMeans):
    """Clusters B problems at once, with the bits of B separate `KMeans` fits.

    Points have the shape (B, n_samples, n_features). For product quantisation, pass
    `X.reshape(n, B, -1).swapaxes(0, 1)`: that view is not copied. Problems of unequal length
    are padded to n_samples with any values, and every method takes their `lengths`.

    The parameters are those of `KMeans`, except for these two.

    Parameters
    ----------
    init : {"k-means++", "random", "scalable"} or array of shape (B, n_clusters, n_features)
    random_state : int, sequence of B ints, RandomState or None, default=None
        With an int, problem b has the seed `random_state + b`.

    Attributes
    ----------
    cluster_centers_ : array of shape (B, n_clusters, n_features)
    labels_ : array of shape (B, n_samples)
    inertia_, n_iter_, algorithm_, refined_, route_ : NumPy arrays of shape (B,)
    too_few_ : NumPy array of shape (B,)
        Whether the problem has fewer than n_clusters points of positive weight. It then gets as
        many centres as it has such points, and the others repeat the last, or with none are 0.
    n_features_in_ : int
    """

    _ndim = 3
    inertia_: NDArray[np.float64]
    n_iter_: NDArray[np.int64]
    algorithm_: NDArray[np.str_]
    refined_: NDArray[np.bool_]
    route_: NDArray[np.str_]
    too_few_: NDArray[np.bool_]

    def _seeds(self, problems: int) -> list[int]:
        if not isinstance(self.random_state, Sequence | np.ndarray):
            first = _parameters.seed(self.random_state)
            return [(first + problem) % 2**64 for problem in range(problems)]
        if len(self.random_state) != problems:
            raise ValueError(
                f"random_state has {len(self.random_state)} seeds, but X has {problems} problems."
            )
        return [_parameters.seed(state) for state in self.random_state]

    def fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, lengths: Any = None
    ) -> "BatchedKMeans":
        """`sample_weight` has the shape (B, n_samples), or (n_samples,) to serve every problem.

        With `lengths`, problem b is its first `lengths[b]` rows, and the others get the label -1.
        """
        if callable(self.init):
            raise _parameters.refusal("init", "a name or an array in a batch", self.init)
        place = place_of(X)
        with place.active():
            X = place.points(X, self._ndim)
            options = self._fit_options(X.shape[1])
            weights = place.weights(sample_weight, X)
            seeds, lengths = self._seeds(X.shape[0]), problem_lengths(lengths, X)
            fit = self._run(place, X, weights, options, seeds, self.init, lengths)
        self.too_few_ = np.array([report.too_few for report in fit.reports], bool)
        self._warn_of_too_few_points()
        if full := [report for report in fit.reports if not report.too_few]:
            self._warn_of_unused_clusters(fit._replace(reports=full))
        self._keep(fit, np.array([report.inertia for report in fit.reports]))
        self.algorithm_ = np.array([report.algorithm.name.lower() for report in fit.reports])
        self.n_iter_ = np.array([report.iterations for report in fit.reports])
        self.refined_ = np.array([report.refined for report in fit.reports], bool)
        self.route_ = np.array([report.route for report in fit.reports])
        self.n_features_in_ = X.shape[2]
        return self

    def _warn_of_too_few_points(self) -> None:
        problems = np.flatnonzero(self.too_few_)
        if len(problems):
            named = ", ".join(map(str, problems[:MOST_NAMED]))
            warnings.warn(
                f"Fewer than n_clusters={self.n_clusters} points of positive weight in "
                f"{len(problems)} of the {len(self.too_few_)} problems: {named}"
                f"{' and more' if len(problems) > MOST_NAMED else ''}. too_few_ marks them.",
                ConvergenceWarning,
                stacklevel=3,
            )

    def fit_predict(
        self, X: Any, y: Any = None, sample_weight: Any = None, lengths: Any = None
    ) -> Array:
        """Fits, and returns `labels_`, or without `compute_labels` what `predict` does."""
        self.fit(X, sample_weight=sample_weight, lengths=lengths)
        return self.labels_ if self.compute_labels else self.predict(X, lengths)

    def predict(self, X: Any, lengths: Any = None) -> Array:
        """The index of each point's nearest centre in its own problem, as int32."""
        place = place_of(X)
        with place.active():
            return self._query(place, X).within(lengths).labels()

    def score(
        self, X: Any, y: Any = None, sample_weight: Any = None, lengths: Any = None
    ) -> NDArray[np.float64]:
        """Minus the inertia of each problem."""
        place = place_of(X)
        with place.active():
            return -np.array(self._query(place, X).within(lengths).inertias(sample_weight))
