"""k-means++ on its own."""

from typing import Any

import numpy as np

from . import _core, _parameters
from ._arrays import place_of
from ._values import Array, center_type


def kmeans_plusplus(
    X: Any,
    n_clusters: int,
    *,
    sample_weight: Any = None,
    x_squared_norms: Any = None,
    random_state: Any = None,
    n_local_trials: int | None = None,
) -> tuple[Array, Array]:
    """Chooses the start that `KMeans` takes for the same `random_state`.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        With a PyTorch or CuPy array on a GPU, the results stay there.
    n_clusters : int
    sample_weight : array-like of shape (n_samples,), default=None
        A point of weight 0 is never chosen.
    x_squared_norms : array-like of shape (n_samples,), default=None
        Only its length is checked: distances come from differences, which need no norms.
    random_state : int, RandomState or None, default=None
    n_local_trials : int from 1 to 64, default=None
        Candidates for each centre. None means 2 + floor(ln n_clusters); 1 is plain k-means++.

    Returns
    -------
    centers : array of shape (n_clusters, n_features)
    indices : array of shape (n_clusters,)
        The row of `X` that each centre is.
    """
    options = _core.Options()
    options.seed = _parameters.seed(random_state)
    if n_local_trials is not None:
        options.trials = _parameters.count("n_local_trials", n_local_trials)

    place = place_of(X)
    with place.active():
        X = place.points(X, ndim=2)
        k = _parameters.cluster_count(n_clusters, X.shape[0])
        if x_squared_norms is not None and np.shape(x_squared_norms) != X.shape[:1]:
            raise ValueError(
                f"x_squared_norms must have one value for each of the {X.shape[0]} rows of X."
            )
        weights = place.weights(sample_weight, X)
        centers = place.empty((k, X.shape[1]), center_type(X))
        indices = place.empty((k,), "int64")
        export = place.export
        _core.seed(place.describe(X, weights), k, options, export(centers), export(indices))
    return centers, indices
