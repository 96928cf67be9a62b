"""What KMeans and BatchedKMeans share: their parameters, and the calls into the library."""

import warnings
from typing import Any, ClassVar, Literal, NamedTuple

from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from . import _core, _parameters
from ._arrays import Place, place_of
from ._progress import Progress, print_outcome
from ._query import Query
from ._values import Array, center_type, numbers

RESTARTS_OF_A_RANDOM_START = 10  # what n_init="auto" means in scikit-learn


class Fit(NamedTuple):
    centers: Array
    labels: Array
    reports: list[_core.Report]  # one a problem


class BaseKMeans(BaseEstimator):
    _ndim: ClassVar[int]  # of the points
    cluster_centers_: Array
    labels_: Array
    n_features_in_: int

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        n_init: int | Literal["auto"] = "auto",
        max_iter: int = 300,
        tol: float | Literal["auto"] = "auto",
        verbose: int = 0,
        random_state: Any = None,
        copy_x: bool = True,
        algorithm: Literal["lloyd", "elkan"] = "lloyd",
        device: str = "auto",
        engine: Literal["fused", "seq", "thrust", "basic", "shmem"] = "fused",
        metric: Literal["euclidean", "cosine"] = "euclidean",
        refine: bool | Literal["auto"] = "auto",
        max_samples: int | float | None = None,
        n_threads: int | None = None,
        memory_limit: int | str | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.copy_x = copy_x
        self.algorithm = algorithm
        self.device = device
        self.engine = engine
        self.metric = metric
        self.refine = refine
        self.max_samples = max_samples
        self.n_threads = n_threads
        self.memory_limit = memory_limit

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
            return RESTARTS_OF_A_RANDOM_START if random else 1
        restarts = _parameters.count("n_init", self.n_init, "'auto' or an int of at least 1")
        if restarts > 1 and not named and not callable(self.init):
            message = f"init gives the centers, so there is one run in place of n_init={restarts}."
            warnings.warn(message, RuntimeWarning, stacklevel=4)
            return 1
        return restarts

    def _fit_options(self, n_samples: int) -> _core.Options:
        k = _parameters.cluster_count(self.n_clusters, n_samples)
        _parameters.flag("copy_x", self.copy_x)
        _parameters.choice("algorithm", self.algorithm, ("lloyd", "elkan"))
        options = self._options()
        options.init = _core.Init.GIVEN
        if isinstance(self.init, str):
            name = _parameters.choice("init", self.init, _parameters.INITS)
            options.init = _parameters.INITS[name]
        options.n_init = self._restarts()
        options.max_iter = _parameters.count("max_iter", self.max_iter)
        if not _parameters.is_auto(self.tol):
            options.tol = _parameters.tolerance(self.tol)
        if not _parameters.is_auto(self.refine):
            options.refine = _parameters.flag("refine", self.refine, "'auto', True or False")
        options.sample = _parameters.sample_size(self.max_samples, n_samples, k)
        return options

    def _run(
        self,
        place: Place,
        X: Array,
        weights: Array | None,
        options: _core.Options,
        seeds: list[int],
        init: Any,
    ) -> Fit:
        """One call of the library. `init` is a name, which `options` holds too, or the start."""
        k = int(self.n_clusters)
        shape = (*X.shape[:-2], k, X.shape[-1])
        dtype = center_type(X)
        start = None if isinstance(init, str) else place.dense(numbers("init", init), dtype)
        if start is not None and tuple(start.shape) != shape:
            raise ValueError(
                f"The shape of the initial centers {tuple(start.shape)} does not match {shape}, "
                "which n_clusters and X ask for."
            )
        centers = place.empty(shape, dtype)
        labels = place.empty(tuple(X.shape[:-1]), "int32")
        points = place.describe(X, weights)
        given, *results = map(place.export, (start, centers, labels))
        progress = Progress() if self.verbose else None
        reports = _core.fit(points, k, options, seeds, given, results[0], results[1], progress)
        if self.verbose:
            print_outcome(reports)
        return Fit(centers, labels, reports)

    def _keep(self, fit: Fit) -> None:
        used = min(report.clusters_used for report in fit.reports)
        if used < self.n_clusters:
            # Users filter this warning by its first words, so they are scikit-learn's.
            warnings.warn(
                f"Number of distinct clusters ({used}) found smaller than n_clusters "
                f"({self.n_clusters}). X may hold too few distinct points.",
                ConvergenceWarning,
                stacklevel=3,
            )
        self.cluster_centers_, self.labels_ = fit.centers, fit.labels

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
