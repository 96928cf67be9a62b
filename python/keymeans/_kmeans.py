"""The drop-ins for sklearn.cluster.KMeans and k_means."""

from typing import Any, Literal

from sklearn.utils import check_random_state

from . import _core, _parameters
from ._arrays import Place, place_of
from ._base import BaseKMeans
from ._clusterer import SavedClusterer, widened
from ._estimator import Fit
from ._values import Array


class KMeans(SavedClusterer, BaseKMeans):
    """Exact k-means on dense or sparse data, with the interface of `sklearn.cluster.KMeans`.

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
    algorithm : {"auto", "lloyd", "elkan", "grow", "optimal"}, default="auto"
        "lloyd" and "elkan" are both a start and then Lloyd's loop. "grow" splits clusters until
        there are `n_clusters`, and reaches a lower error much sooner when those are many. "auto"
        grows a large job, unless `init`, `tol` or `refine=True` is set. "optimal" is for one
        feature: it finds the least inertia there is, with sorted centres. "auto" takes it on the
        same terms, while n_samples * n_clusters is at most 2**24.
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
    effort : float from 1/8 to 64, default=1.0
        Growing takes about that many times as long, for a lower error.
    compute_labels : bool, default=True
        If False, a fit may skip its last labelling, and leaves no `labels_` and no `inertia_`.
    max_size : int or None, default=None
        No cluster gets more rows than this.
    balance : float from 0 to 1, default=0.0
        How hard the clusters' sizes are evened out. With this or `max_size`, a label in `labels_`
        is not always the nearest centre. That of `predict` always is.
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
        The weighted sum of squared distances to the centres in `labels_`.
    n_iter_ : int
        Of the winning restart, its refinement left out.
    algorithm_ : str
        What trained the winning restart: "lloyd", "grow" or "optimal".
    refined_ : bool
        Whether the winning restart was refined.
    fallback_ : str
        Why `device="auto"` wanted a GPU and ran on the CPU, or "".
    route_ : str
        How the engine found the labels. It has no bearing on the result.
    n_features_in_ : int
    feature_names_in_ : array of shape (n_features,)
        Only when X has column names that are all strings.
    """

    algorithm_: str
    refined_: bool
    route_: str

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
        self._warn_of_unused_clusters(fit)
        (report,) = fit.reports
        self._keep(fit, report.inertia)
        self.n_iter_, self.algorithm_ = report.iterations, report.algorithm.name.lower()
        self.refined_, self.route_ = bool(report.refined), report.route
        self._scaling = None
        return self

    def _best_of_called_starts(
        self, place: Place, X: Array, weights: Array | None, options: _core.Options
    ) -> Fit:
        random = check_random_state(self.random_state)
        seeds = [_parameters.seed(self.random_state)]
        wide, k = widened(place, X), self.n_clusters
        if options.n_init > 1:
            options.centroids_only = False  # the runs are compared by their inertia
        starts = (self.init(wide, k, random_state=random) for _ in range(options.n_init))
        fits = (self._run(place, X, weights, options, seeds, start) for start in starts)
        return min(fits, key=lambda fit: fit.reports[0].inertia)


def k_means(
    X: Any,
    n_clusters: int,
    *,
    sample_weight: Any = None,
    init: Any = "k-means++",
    n_init: int | Literal["auto"] = "auto",
    max_iter: int = 300,
    verbose: int = False,
    tol: float | Literal["auto"] = "auto",
    random_state: Any = None,
    copy_x: bool = True,
    algorithm: Literal["auto", "lloyd", "elkan", "grow", "optimal"] = "auto",
    return_n_iter: bool = False,
) -> tuple[Any, ...]:
    """One fit of `KMeans`, whose parameters these are.

    Returns `cluster_centers_`, `labels_` and `inertia_`, and with `return_n_iter` also `n_iter_`.
    """
    counts = _parameters.flag("return_n_iter", return_n_iter)
    model = KMeans(n_clusters, init=init, n_init=n_init, max_iter=max_iter, tol=tol)
    model.set_params(verbose=verbose, random_state=random_state, copy_x=copy_x, algorithm=algorithm)
    model.fit(X, sample_weight=sample_weight)
    found = model.cluster_centers_, model.labels_, model.inertia_
    return (*found, model.n_iter_) if counts else found
