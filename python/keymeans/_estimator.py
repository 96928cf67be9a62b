"""What every estimator shares: the options of any call, starts, results and predictions."""

import warnings
from typing import Any, ClassVar, Literal, NamedTuple

from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from . import _core, _parameters
from ._arrays import Place, place_of
from ._query import Query
from ._values import Array, center_type, numbers


class Fit(NamedTuple):
    centers: Array
    labels: Array | None
    reports: list[_core.Report]  # one a problem


class Estimator(BaseEstimator):
    _ndim: ClassVar[int]  # of the points
    _random_restarts: ClassVar[int]  # what n_init="auto" means in scikit-learn

    n_clusters: int
    init: Any
    n_init: int | Literal["auto"]
    max_iter: int
    tol: float | Literal["auto"]
    compute_labels: bool
    device: str
    engine: str
    metric: str
    n_threads: int | None
    memory_limit: int | str | None

    cluster_centers_: Array
    labels_: Array
    n_features_in_: int
    fallback_: str

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "cluster_centers_")

    def _options(self) -> _core.Options:
        """The options that every call takes."""
        options = _core.Options()
        options.set_device(str(self.device))  # str() admits a torch.device
        options.set_engine(str(self.engine))
        options.metric = _parameters.metric(self.metric)
        options.memory_limit = _parameters.byte_count(self.memory_limit)
        if self.n_threads is not None:
            options.threads = _parameters.count("n_threads", self.n_threads)
        return options

    def _restarts(self) -> int:
        named = isinstance(self.init, str)
        if _parameters.is_auto(self.n_init):
            random = callable(self.init) or (named and self.init == "random")
            return self._random_restarts if random else 1
        restarts = _parameters.count("n_init", self.n_init, "'auto' or an int of at least 1")
        if restarts > 1 and not named and not callable(self.init):
            message = f"init gives the centers, so there is one run in place of n_init={restarts}."
            warnings.warn(message, RuntimeWarning, stacklevel=5)
            return 1
        return restarts

    def _computes_labels(self) -> bool:
        return _parameters.flag("compute_labels", self.compute_labels)

    def _training_options(self) -> _core.Options:
        """The options that every fit takes."""
        options = self._options()
        options.init = _core.Init.GIVEN
        if isinstance(self.init, str):
            name = _parameters.choice("init", self.init, _parameters.INITS)
            options.init = _parameters.INITS[name]
        options.n_init = self._restarts()
        options.max_iter = _parameters.count("max_iter", self.max_iter)
        if not _parameters.is_auto(self.tol):
            options.tol = _parameters.tolerance(self.tol)
        options.centroids_only = not self._computes_labels()
        return options

    def _centers_shape(self, X: Array) -> tuple[int, ...]:
        return (*X.shape[:-2], int(self.n_clusters), X.shape[-1])

    def _start(self, place: Place, X: Array, init: Any) -> Array | None:
        """The centres in `init`, unless that is a name."""
        if isinstance(init, str):
            return None
        start, shape = place.dense(numbers("init", init), center_type(X)), self._centers_shape(X)
        if tuple(start.shape) != shape:
            raise ValueError(
                f"The shape of the initial centers {tuple(start.shape)} does not match {shape}, "
                "which n_clusters and X ask for."
            )
        return start

    def _room_for_labels(self, place: Place, X: Array) -> Array | None:
        return place.empty(tuple(X.shape[:-1]), "int32") if self._computes_labels() else None

    def _warn_of_unused_clusters(self, fit: Fit) -> None:
        used = min(report.clusters_used for report in fit.reports)
        if fit.labels is not None and used < self.n_clusters:
            # Users filter this warning by its first words, so they are scikit-learn's.
            warnings.warn(
                f"Number of distinct clusters ({used}) found smaller than n_clusters "
                f"({self.n_clusters}). X may hold too few distinct points.",
                ConvergenceWarning,
                stacklevel=3,
            )

    def _keep(self, fit: Fit, inertia: Any) -> None:
        self.cluster_centers_ = fit.centers
        self.fallback_ = fit.reports[0].fallback
        for name in ("labels_", "inertia_"):  # those of an earlier fit would mislead
            if hasattr(self, name):
                delattr(self, name)
        if fit.labels is not None:
            self.labels_, self.inertia_ = fit.labels, inertia

    def _operands(self, place: Place, X: Any) -> tuple[Array, Array, Array | None]:
        """New points, checked, the centres to compare them with, and the points' scaling."""
        return place.points(X, self._ndim), numbers("cluster_centers_", self.cluster_centers_), None

    def _query(self, place: Place, X: Any) -> Query:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return Query(place, *self._operands(place, X), self._options())

    def predict(self, X: Any) -> Array:
        """The index of each point's nearest centre, the lowest on a tie, as int32."""
        place = place_of(X)
        with place.active():
            return self._query(place, X).labels()

    def _inertias(self, X: Any, sample_weight: Any) -> list[float]:
        place = place_of(X)
        with place.active():
            return self._query(place, X).inertias(sample_weight)

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> Array:
        """Fits, and returns `labels_`, or without `compute_labels` what `predict` does."""
        self.fit(X, sample_weight=sample_weight)
        return self.labels_ if self._computes_labels() else self.predict(X)
