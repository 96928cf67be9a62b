"""Many problems of one shape in one call."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _parameters
from ._arrays import place_of
from ._base import BaseKMeans


class BatchedKMeans(BaseKMeans):
    """Clusters B problems at once, with the bits of B separate `KMeans` fits.

    Points have the shape (B, n_samples, n_features). For product quantisation, pass
    `X.reshape(n, B, -1).swapaxes(0, 1)`: that view is not copied.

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
    n_features_in_ : int
    """

    _ndim = 3
    inertia_: NDArray[np.float64]
    n_iter_: NDArray[np.int64]
    algorithm_: NDArray[np.str_]
    refined_: NDArray[np.bool_]
    route_: NDArray[np.str_]

    def _seeds(self, problems: int) -> list[int]:
        if not isinstance(self.random_state, Sequence | np.ndarray):
            first = _parameters.seed(self.random_state)
            return [(first + problem) % 2**64 for problem in range(problems)]
        if len(self.random_state) != problems:
            raise ValueError(
                f"random_state has {len(self.random_state)} seeds, but X has {problems} problems."
            )
        return [_parameters.seed(state) for state in self.random_state]

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> "BatchedKMeans":
        """`sample_weight` has the shape (B, n_samples), or (n_samples,) to serve every problem."""
        if callable(self.init):
            raise _parameters.refusal("init", "a name or an array in a batch", self.init)
        place = place_of(X)
        with place.active():
            X = place.points(X, self._ndim)
            options = self._fit_options(X.shape[1])
            weights = place.weights(sample_weight, X)
            fit = self._run(place, X, weights, options, self._seeds(X.shape[0]), self.init)
        self._warn_of_unused_clusters(fit)
        self._keep(fit, np.array([report.inertia for report in fit.reports]))
        self.algorithm_ = np.array([report.algorithm.name.lower() for report in fit.reports])
        self.n_iter_ = np.array([report.iterations for report in fit.reports])
        self.refined_ = np.array([report.refined for report in fit.reports], bool)
        self.route_ = np.array([report.route for report in fit.reports])
        self.n_features_in_ = X.shape[2]
        return self

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> NDArray[np.float64]:
        """Minus the inertia of each problem."""
        return -np.array(self._inertias(X, sample_weight))
