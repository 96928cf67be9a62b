"""The drop-in for sklearn.cluster.BisectingKMeans."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from . import _core, _parameters
from ._arrays import HOST, Place, place_of
from ._clusterer import Clusterer, widened
from ._estimator import Fit
from ._progress import Progress, print_outcome
from ._query import Query
from ._values import Array, center_type, numbers

STRATEGIES = ("biggest_inertia", "largest_cluster")


class BisectingKMeans(Clusterer):
    """Clusters by splitting one in two at a time, as `sklearn.cluster.BisectingKMeans`.

    The splits form a tree. `labels_` and `predict` follow it, to the nearer half of each split, and
    so do not always give the nearest centre. `transform`, `kneighbors` and `score` do not use it.

    One input and one `random_state` give the same bits whatever `device`, `engine`, `n_threads`
    and `memory_limit` are. Inputs, and the parameters that are not described here, are those of
    `KMeans`.

    Parameters
    ----------
    n_clusters : int, default=8
    init : {"random", "k-means++", "scalable"} or callable, default="random"
        The start of each split. A callable gets the cluster's rows, and 2 as `n_clusters`.
    n_init : int, default=1
        Restarts of each split.
    random_state : int, RandomState or None, default=None
    max_iter : int, default=300
        Of each split.
    verbose : int, default=0
    tol : "auto" or float, default="auto"
        As in `KMeans`, on the rows that are being split.
    copy_x : bool, default=True
    algorithm : {"lloyd", "elkan"}, default="lloyd"
        Both have one exact result.
    bisecting_strategy : {"biggest_inertia", "largest_cluster"}, default="biggest_inertia"
        Which cluster is split next: the one with the most inertia, or the most rows. One of equal
        rows is passed over.
    device, engine, metric, n_threads, memory_limit

    Attributes
    ----------
    cluster_centers_ : array of shape (n_clusters, n_features)
    labels_ : array of shape (n_samples,)
    inertia_ : float
        The weighted sum of squared distances to the centres in `labels_`.
    n_iter_ : int
        The most that a split took.
    children_ : NumPy array of shape (n_clusters - 1, 2)
        The two halves of each split, in the order of splitting. A number under `n_clusters` is a
        label, and `n_clusters + s` is the cluster that split `s` divided.
    n_features_in_ : int
    feature_names_in_ : array of shape (n_features,)
        Only when X has column names that are all strings.
    """

    children_: Array
    _nodes: Array  # a centre for each number in `children_`

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "random",
        n_init: int = 1,
        random_state: Any = None,
        max_iter: int = 300,
        verbose: int = 0,
        tol: float | Literal["auto"] = "auto",
        copy_x: bool = True,
        algorithm: Literal["lloyd", "elkan"] = "lloyd",
        bisecting_strategy: Literal["biggest_inertia", "largest_cluster"] = "biggest_inertia",
        device: str = "auto",
        engine: Literal["fused", "seq", "thrust", "basic", "shmem"] = "fused",
        metric: Literal["euclidean", "cosine"] = "euclidean",
        n_threads: int | None = None,
        memory_limit: int | str | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.random_state = random_state
        self.max_iter = max_iter
        self.verbose = verbose
        self.tol = tol
        self.copy_x = copy_x
        self.algorithm = algorithm
        self.bisecting_strategy = bisecting_strategy
        self.device = device
        self.engine = engine
        self.metric = metric
        self.n_threads = n_threads
        self.memory_limit = memory_limit

    def _restarts(self) -> int:
        return _parameters.count("n_init", self.n_init)

    def _computes_labels(self) -> bool:
        return True

    def _split_options(self) -> _core.Options:
        _parameters.flag("copy_x", self.copy_x)
        _parameters.choice("algorithm", self.algorithm, ("lloyd", "elkan"))
        _parameters.choice("bisecting_strategy", self.bisecting_strategy, STRATEGIES)
        if not isinstance(self.init, str) and not callable(self.init):
            raise ValueError("init must be a name or a callable, since each split needs a start.")
        options = self._training_options()
        options.seed = _parameters.seed(self.random_state)
        if callable(self.init):
            options.init = _core.Init.RANDOM  # the callback takes its place
        return options

    def _pair_chooser(self, place: Place, X: Array) -> Callable[[bytes, bytearray], None]:
        random, dtype = check_random_state(self.random_state), center_type(X)

        def choose(rows: bytes, room: bytearray) -> None:
            some = widened(place, X[place.dense(np.frombuffer(rows, np.int64).copy(), "int64")])
            pair = HOST.dense(numbers("init", self.init(some, 2, random_state=random)), dtype)
            if pair.shape != (2, X.shape[1]):
                raise ValueError(
                    f"init gave the shape {pair.shape}, and a split of X needs {(2, X.shape[1])}."
                )
            room[:] = pair.tobytes()

        return choose

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> "BisectingKMeans":
        """Clusters the rows of `X`. `y` is ignored. A fit that fails leaves the last one intact."""
        place = place_of(X)
        with place.active():
            points = place.points(X, self._ndim)
            n, d = points.shape
            k, options = _parameters.cluster_count(self.n_clusters, n), self._split_options()
            described = place.describe(points, place.weights(sample_weight, points))
            by_size = self.bisecting_strategy == "largest_cluster"
            choose = self._pair_chooser(place, points) if callable(self.init) else None
            halves, labels = np.empty((k - 1, 2), np.int32), place.empty((n,), "int32")
            nodes, centers = (place.empty((m, d), center_type(points)) for m in (2 * k - 1, k))
            out = [place.export(array) for array in (nodes, centers, labels)]
            progress = Progress() if self.verbose else None
            report = _core.fit_tree(
                described, options, by_size, choose, halves, out[0], out[1], out[2], progress
            )
        if self.verbose:
            print_outcome([report])
        fit = Fit(centers, labels, [report])
        self._match_features(place, X, reset=True)
        self._warn_of_unused_clusters(fit)
        self._keep(fit, report.inertia)
        self.n_iter_, self.children_, self._nodes = report.iterations, halves, nodes
        return self

    def predict(self, X: Any) -> Array:
        """The cluster that each point reaches by the nearer half of each split, as int32."""
        check_is_fitted(self)
        halves = HOST.dense(self.children_, "int32")
        if halves.shape != (len(self._nodes) // 2, 2):
            raise ValueError("children_ no longer has a row for each split.")
        place = place_of(X)
        with place.active():
            points, _, _ = self._operands(place, X)
            return Query(place, points, self._nodes, None, self._options()).leaves(halves)
