"""The drop-in for sklearn.cluster.KMeans."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _core, _model_file, _parameters
from ._arrays import HOST, Place, place_of
from ._base import BaseKMeans, Fit
from ._values import Array, center_type, numbers, type_name


class KMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseKMeans):
    """Exact k-means on dense data, with the interface of `sklearn.cluster.KMeans`.

    One input and one `random_state` give the same bits whatever `device`, `engine`, `n_threads`
    and `memory_limit` are. With a PyTorch or CuPy array on a GPU, the results stay on that GPU,
    in that library's type. float16, bfloat16, int8 and uint8 points are read in place, and give
    the bits of the same values as float32.

    Parameters
    ----------
    n_clusters : int, default=8
    init : {"k-means++", "random", "scalable"}, array or callable, default="k-means++"
        "scalable" is k-means||, which takes a few passes over the data whatever `n_clusters` is.
        An array has the shape (n_clusters, n_features), and a callable returns one from
        `(X, n_clusters, random_state=...)`.
    n_init : "auto" or int, default="auto"
        Restarts, of which the lowest inertia wins. "auto" is 10 for "random" and for a callable,
        and otherwise 1.
    max_iter : int, default=300
    tol : "auto" or float, default="auto"
        A run stops when no label changed, or when the centres hardly move. "auto" compares their
        movement with the error of a typical point, which no outlier inflates. With a number, as
        in scikit-learn, the summed squared movement is at most `tol` times the mean column
        variance.
    verbose : int, default=0
        If not 0, prints progress.
    random_state : int, RandomState or None, default=None
        An int is the same seed as the `keymeans` tool's `--seed`.
    copy_x : bool, default=True
        Has no effect: X is never written to.
    algorithm : {"lloyd", "elkan"}, default="lloyd"
        Has no effect: both have one exact result.
    device : {"auto", "cpu", "cuda", "cuda:N"}, default="auto"
        "auto" takes a GPU when X is on one, or when the job repays starting one.
    engine : {"fused", "seq", "thrust", "basic", "shmem"}, default="fused"
    metric : {"euclidean", "cosine"}, default="euclidean"
        "cosine" scales points and centres to length 1, and refuses a row of zeros.
    refine : "auto" or bool, default="auto"
        Improves each restart by breathing k-means. "auto" does so for a small problem, unless
        `init` is an array or a callable.
    max_samples : int, float or None, default=None
        Trains on this many rows, or this share of them, and then labels and scores them all.
    n_threads : int or None, default=None
        CPU threads at most. None is the cores that the process may use, and follows
        OMP_NUM_THREADS and threadpoolctl.
    memory_limit : int, str or None, default=None
        Bytes of GPU memory, or a string such as "512M" (K, M or G), past which points stream
        from the host. None is what is free.

    Attributes
    ----------
    cluster_centers_ : array of shape (n_clusters, n_features)
    labels_ : array of shape (n_samples,)
    inertia_ : float
        The weighted sum of squared distances to the nearest centre.
    n_iter_ : int
        Of the winning restart, its refinement left out.
    refined_ : bool
        Whether the winning restart was refined.
    route_ : str
        How the engine found the labels. It has no bearing on the result.
    n_features_in_ : int
    feature_names_in_ : array of shape (n_features,)
        Only when X has column names that are all strings.
    """

    _ndim = 2
    _scaling: _model_file.Scaling | None = None  # of a loaded model
    inertia_: float
    n_iter_: int
    refined_: bool
    route_: str
    feature_names_in_: NDArray[np.object_]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> "KMeans":
        """Clusters the rows of `X`. `y` is ignored. A fit that fails leaves the last one intact."""
        place = place_of(X)
        with place.active():
            points = place.points(X, self._ndim)
            options = self._fit_options(points.shape[0])
            weights = place.weights(sample_weight, points)
            if callable(self.init):
                fit = self._best_of_called_starts(place, points, weights, options)
            else:
                seeds = [_parameters.seed(self.random_state)]
                fit = self._run(place, points, weights, options, seeds, self.init)
        self._match_features(place, X, reset=True)
        self._keep(fit)
        (report,) = fit.reports
        self.inertia_, self.n_iter_ = report.inertia, report.iterations
        self.refined_, self.route_ = bool(report.refined), report.route
        self._scaling = None
        return self

    def _best_of_called_starts(
        self, place: Place, X: Array, weights: Array | None, options: _core.Options
    ) -> Fit:
        random = check_random_state(self.random_state)
        seeds = [_parameters.seed(self.random_state)]
        # The callable's arithmetic would wrap around in 8 bits, and overflow in 16.
        wide = X if type_name(X) == center_type(X) else place.dense(X, center_type(X))
        k = self.n_clusters
        starts = (self.init(wide, k, random_state=random) for _ in range(options.n_init))
        fits = (self._run(place, X, weights, options, seeds, start) for start in starts)
        return min(fits, key=lambda fit: fit.reports[0].inertia)

    def _match_features(self, place: Place, X: Any, reset: bool) -> None:
        """Records the features' number and names, or compares them with those of the fit."""
        # scikit-learn's search for names takes as long as a small call on a GPU.
        bare = place is not HOST or isinstance(X, np.ndarray)
        if bare and not hasattr(self, "feature_names_in_"):
            if reset:
                self.n_features_in_ = X.shape[1]
            if getattr(self, "n_features_in_", None) == X.shape[1]:
                return
        validate_data(self, X, skip_check_array=True, reset=reset)

    def _operands(self, place: Place, X: Any) -> tuple[Array, Array, Array | None]:
        points, centers, _ = super()._operands(place, X)
        self._match_features(place, X, reset=False)
        if not self._scaling:
            return points, centers, None
        return points, self._scaling.standardized(centers), self._scaling.columns()

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> Array:
        """Fits, and returns `labels_`."""
        return self.fit(X, sample_weight=sample_weight).labels_

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Array:
        """Fits, and returns `transform(X)`."""
        return self.fit(X, sample_weight=sample_weight).transform(X)

    def transform(self, X: Any) -> Array:
        """The Euclidean distance from each point to each centre: (n_samples, n_clusters)."""
        place = place_of(X)
        with place.active():
            return self._query(place, X).distances()

    def kneighbors(
        self, X: Any, n_neighbors: int = 5, return_distance: bool = True, *, squared: bool = False
    ) -> tuple[Array, Array] | Array:
        """Each point's nearest centres, the nearest first and the lowest index on a tie.

        Returns
        -------
        distances : array of shape (n_samples, n_neighbors)
            Those of `transform`, or with `squared` their squares in float64. Left out unless
            `return_distance`.
        indices : int32 array of shape (n_samples, n_neighbors)
        """
        place = place_of(X)
        with place.active():
            query = self._query(place, X)
            m = _parameters.count("n_neighbors", n_neighbors)
            if m > query.k:
                raise ValueError(f"n_neighbors={m} should be <= n_clusters={query.k}.")
            return query.nearest(m, squared) if return_distance else query.nearest_labels(m)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the inertia of `X`."""
        return -self._inertias(X, sample_weight)[0]

    def save(self, path: _model_file.Path) -> None:
        """Writes the model file that `keymeans predict --model` and `KMeans.load` read."""
        check_is_fitted(self)
        names = list(getattr(self, "feature_names_in_", ()))
        centers = numbers("cluster_centers_", self.cluster_centers_)
        _model_file.write(path, _model_file.Model(centers, self.metric, names, self._scaling))

    @classmethod
    def load(cls, path: _model_file.Path) -> "KMeans":
        """Reads a model file that `save` or `keymeans fit --model` wrote.

        The estimator can predict, transform and score, and applies the file's scaling if it has
        one. The file does not hold `labels_`, `inertia_` or anything else about the fit.
        """
        model = _model_file.read(path)
        estimator = cls(len(model.centers)).set_params(metric=model.metric)
        estimator.cluster_centers_ = model.centers
        estimator.n_features_in_ = model.centers.shape[1]
        estimator._scaling = model.scaling
        if model.names:
            estimator.feature_names_in_ = np.array(model.names, dtype=object)
        return estimator
