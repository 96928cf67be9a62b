"""The drop-in for sklearn.cluster.MiniBatchKMeans."""

import math
import warnings
from typing import Any, Literal

import numpy as np
from sklearn.utils import check_random_state

from . import _core, _parameters
from ._arrays import Place, place_of
from ._clusterer import SavedClusterer, widened
from ._estimator import Fit
from ._model_file import Pieces
from ._progress import Progress, print_outcome
from ._query import Query
from ._values import Array, center_type, to_host

START_PIECES, PIECE_ROWS = 3, 1024  # as the library counts the rows that a start is chosen from


class MiniBatchKMeans(SavedClusterer):
    """k-means on data that arrives in pieces, as `sklearn.cluster.MiniBatchKMeans`.

    The same pieces in the same order and one `random_state` give the same bits whatever `device`,
    `engine`, `n_threads` and `memory_limit` are. A model that was saved or pickled carries on
    where it stopped. Inputs, and the parameters that are not described here, are those of `KMeans`.

    Parameters
    ----------
    n_clusters : int, default=8
    init : {"k-means++", "random", "scalable"}, array or callable, default="k-means++"
    max_iter : int, default=100
        The most passes of `fit` over the data.
    batch_size : "auto" or int, default="auto"
        Rows in a step of `fit`. "auto" is 8 * n_clusters, and at least 1024.
    verbose : int, default=0
    compute_labels : bool, default=True
        If False, the rows are not labelled at the end, and there is no `labels_` or `inertia_`.
    random_state : int, RandomState or None, default=None
    tol : float, default=0.0
        If not 0, `fit` stops after a step whose summed squared movement is at most `tol` times the
        mean column variance.
    max_no_improvement : int or None, default=10
        `fit` stops after this many steps in a row in which the smoothed error reached no new low.
    init_size : int or None, default=None
        Random rows that the start is chosen from. None is 3 times the greater of `n_clusters` and
        `batch_size`, for which "auto" counts as 1024.
    n_init : "auto" or int, default="auto"
        Starts to try, of which only the best is trained. "auto" is 3 for "random" and for a
        callable, and otherwise 1.
    reassignment_ratio : float, default=0.01
        Now and then, a centre whose rows weigh less than this share of the heaviest cluster's moves
        to a random row. Lower it to keep very small clusters.
    device, engine, metric, n_threads, memory_limit

    Attributes
    ----------
    cluster_centers_ : array of shape (n_clusters, n_features)
    labels_ : array of shape (n_samples,)
        Of the rows of the last `fit` or `partial_fit`, for the centres that it left.
    inertia_ : float
        Of the same rows.
    n_iter_ : int
        The passes that `fit` began.
    n_steps_ : int
        Pieces so far.
    n_features_in_ : int
    feature_names_in_ : array of shape (n_features,)
        Only when X has column names that are all strings.
    """

    _random_restarts = 3
    _pieces: Pieces | None = None
    n_steps_: int

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        max_iter: int = 100,
        batch_size: int | Literal["auto"] = "auto",
        verbose: int = 0,
        compute_labels: bool = True,
        random_state: Any = None,
        tol: float = 0.0,
        max_no_improvement: int | None = 10,
        init_size: int | None = None,
        n_init: int | Literal["auto"] = "auto",
        reassignment_ratio: float = 0.01,
        device: str = "auto",
        engine: Literal["fused", "seq", "thrust", "basic", "shmem"] = "fused",
        metric: Literal["euclidean", "cosine"] = "euclidean",
        n_threads: int | None = None,
        memory_limit: int | str | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.max_iter = max_iter
        self.batch_size = batch_size
        self.verbose = verbose
        self.compute_labels = compute_labels
        self.random_state = random_state
        self.tol = tol
        self.max_no_improvement = max_no_improvement
        self.init_size = init_size
        self.n_init = n_init
        self.reassignment_ratio = reassignment_ratio
        self.device = device
        self.engine = engine
        self.metric = metric
        self.n_threads = n_threads
        self.memory_limit = memory_limit

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> "MiniBatchKMeans":
        """Starts afresh, and learns from random pieces of `X`. `y` is ignored."""
        fit = self._begin(_core.fit_minibatch, X, sample_weight)
        self.n_iter_ = fit.reports[0].iterations
        if self.verbose:
            print_outcome(fit.reports)
        return self

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> "MiniBatchKMeans":
        """Learns from all of `X`, as one more piece. A call that fails leaves the model intact.

        The first piece also gives the start, and then needs `n_clusters` rows.
        """
        if self.__sklearn_is_fitted__():
            self._carry_on(X, sample_weight)
        else:
            self._begin(_core.partial_fit, X, sample_weight)
        return self

    def _state(self) -> _core.Minibatch:
        state = _core.Minibatch()
        ratio = _parameters.real("reassignment_ratio", self.reassignment_ratio, 0, math.inf)
        state.starved = min(ratio, 1)
        if not _parameters.is_auto(self.batch_size):
            wanted = "'auto' or an int of at least 1"
            state.piece_rows = _parameters.count("batch_size", self.batch_size, wanted)
        state.patience = 0
        if self.max_no_improvement is not None:
            wanted = "None or an int of at least 0"
            steps = _parameters.count("max_no_improvement", self.max_no_improvement, wanted, 0)
            state.patience = max(steps, 1)
        return state

    def _start_rows(self, k: int, piece_rows: int) -> int:
        usual = min(START_PIECES * max(k, piece_rows or PIECE_ROWS), 2**62)
        if self.init_size is None:
            return usual
        rows = _parameters.count("init_size", self.init_size, "None or an int of at least 1")
        if rows >= k:
            return rows
        message = f"init_size={rows} is too few rows for n_clusters={k}, so {usual} are taken."
        warnings.warn(message, RuntimeWarning, stacklevel=4)
        return usual

    def _best_called_start(
        self, place: Place, X: Array, weights: Array | None, rows: int, restarts: int
    ) -> Array:
        some = slice(None, None, max(X.shape[0] // rows, 1))
        sample, random = widened(place, X[some]), check_random_state(self.random_state)
        starts = [
            self._start(place, X, self.init(sample, self.n_clusters, random_state=random))
            for _ in range(restarts)
        ]
        kept = weights[some] if weights is not None and weights[some].any() else None
        options = self._options()
        return min(starts, key=lambda at: Query(place, sample, at, None, options).inertias(kept))

    def _begin(self, call: Any, X: Any, sample_weight: Any) -> Fit:
        place = place_of(X)
        with place.active():
            points = place.points(X, self._ndim)
            k = _parameters.cluster_count(self.n_clusters, points.shape[0])
            options, state = self._training_options(), self._state()
            options.seed = _parameters.seed(self.random_state)
            state.start_rows = self._start_rows(k, state.piece_rows)
            weights = place.weights(sample_weight, points)
            if callable(self.init):
                rows = state.start_rows
                start = self._best_called_start(place, points, weights, rows, options.n_init)
            else:
                start = self._start(place, points, self.init)
            centers = place.empty(self._centers_shape(points), center_type(points))
            labels, held = self._room_for_labels(place, points), np.zeros(k)
            arrays = map(place.export, (start, centers, labels))
            progress = Progress() if self.verbose else None
            report = call(place.describe(points, weights), options, state, held, *arrays, progress)
        self._match_features(place, X, reset=True)
        self._scaling = None
        return self._learned(Fit(centers, labels, [report]), held, options, state)

    def _carry_on(self, X: Any, sample_weight: Any) -> None:
        place = place_of(X)
        with place.active():
            points, old, scaling = self._operands(place, X)
            if tuple(old.shape) != self._centers_shape(points):
                raise ValueError(
                    f"cluster_centers_ has the shape {tuple(old.shape)}, but n_clusters and X ask "
                    f"for {self._centers_shape(points)}. Call fit to start afresh."
                )
            dtype = max(center_type(points), center_type(old))  # so that neither is rounded
            if dtype != center_type(points):
                points = place.dense(points, dtype)
            options, state = self._options(), self._state()
            options.centroids_only = not self._computes_labels()
            options.init = _core.Init.GIVEN  # for centres that stand for no rows yet
            if self._pieces and len(self._pieces.weights) == len(old):
                held, options.seed, state.steps, state.rows, _ = self._pieces
            else:
                held, options.seed = np.zeros(len(old)), _parameters.seed(self.random_state)

            start, centers = place.dense(old, dtype), place.empty(tuple(old.shape), dtype)
            centers[:], held = start, held.copy()
            labels = self._room_for_labels(place, points)
            described = place.describe(points, place.weights(sample_weight, points), scaling)
            given, *results = map(place.export, (start, centers, labels))
            report = _core.partial_fit(
                described, options, state, held, given, results[0], results[1], None
            )
        if self._scaling:
            self._scaling = self._scaling._replace(centers=to_host(centers))
            centers = self._scaling.unscaled()
        self._learned(Fit(centers, labels, [report]), held, options, state)

    def _learned(
        self, fit: Fit, held: Array, options: _core.Options, state: _core.Minibatch
    ) -> Fit:
        self._keep(fit, fit.reports[0].inertia)
        self._pieces = Pieces(held, options.seed, state.steps, state.rows, state.starved)
        self.n_steps_ = state.steps
        return fit

    def _saved_pieces(self) -> Pieces | None:
        return self._pieces and self._pieces._replace(starved=self._state().starved)

    def _carry_on_from(self, pieces: Pieces | None) -> None:
        self._pieces = pieces
        if pieces:
            self.reassignment_ratio, self.n_steps_ = pieces.starved, pieces.steps
