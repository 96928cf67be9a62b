"""What KMeans and BatchedKMeans share: their parameters, and the call that fits."""

import warnings
from typing import Any, Literal

from . import _core, _parameters
from ._arrays import Place
from ._estimator import Estimator, Fit
from ._progress import Progress, print_outcome
from ._values import Array, center_type


class BaseKMeans(Estimator):
    _random_restarts = 10

    # For a pickle that is older than these parameters.
    effort = 1.0
    compute_labels = True
    max_size: int | None = None
    balance = 0.0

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
        algorithm: Literal["auto", "lloyd", "elkan", "grow", "optimal"] = "auto",
        device: str = "auto",
        engine: Literal["fused", "seq", "thrust", "basic", "shmem"] = "fused",
        metric: Literal["euclidean", "cosine"] = "euclidean",
        refine: bool | Literal["auto"] = "auto",
        max_samples: int | float | None = None,
        effort: float = 1.0,
        compute_labels: bool = True,
        max_size: int | None = None,
        balance: float = 0.0,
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
        self.effort = effort
        self.compute_labels = compute_labels
        self.max_size = max_size
        self.balance = balance
        self.n_threads = n_threads
        self.memory_limit = memory_limit

    def _fit_options(self, n_samples: int) -> _core.Options:
        k = _parameters.cluster_count(self.n_clusters, n_samples)
        _parameters.flag("copy_x", self.copy_x)
        algorithm = _parameters.choice("algorithm", self.algorithm, _parameters.ALGORITHMS)
        if algorithm == "elkan" and k == 1:
            message = "algorithm='elkan' skips distances to other centers, and there are none."
            warnings.warn(message, RuntimeWarning, stacklevel=3)
        options = self._training_options()
        options.algorithm = _parameters.ALGORITHMS[algorithm]
        options.effort = _parameters.real("effort", self.effort, 1 / 8, 64)
        options.max_size = _parameters.largest_size(self.max_size, n_samples, k)
        options.balance = _parameters.real("balance", self.balance, 0, 1)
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
        lengths: Array | None = None,
    ) -> Fit:
        """One call of the library. `init` is a name, which `options` holds too, or the start."""
        k = int(self.n_clusters)
        start = self._start(place, X, init)
        centers = place.empty(self._centers_shape(X), center_type(X))
        labels = self._room_for_labels(place, X)
        points = place.describe(X, weights, lengths=lengths)
        given, *results = map(place.export, (start, centers, labels))
        progress = Progress() if self.verbose else None
        reports = _core.fit(points, k, options, seeds, given, results[0], results[1], progress)
        if self.verbose:
            print_outcome(reports)
        return Fit(centers, labels, reports)
