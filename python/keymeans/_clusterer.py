"""What the estimators of one problem do with their centres: queries, feature names and the file."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _model_file, _parameters
from ._arrays import HOST, SPARSE, Place, place_of
from ._estimator import Estimator
from ._values import Array, center_type, numbers, type_name

Loaded = TypeVar("Loaded", bound="SavedClusterer")


def widened(place: Place, X: Array) -> Array:
    """For a callable `init`, whose arithmetic would wrap around in 8 bits, and overflow in 16."""
    return X if type_name(X) == center_type(X) else place.dense(X, center_type(X))


class Clusterer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, Estimator):
    _ndim = 2
    _scaling: _model_file.Scaling | None = None  # of a loaded model
    _reach: _model_file.Reach | None = None  # likewise
    inertia_: float
    n_iter_: int
    feature_names_in_: NDArray[np.object_]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        tags.input_tags.sparse = True
        return tags

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def _match_features(self, place: Place, X: Any, reset: bool) -> None:
        """Records the features' number and names, or compares them with those of the fit."""
        # scikit-learn's search for names takes as long as a small call on a GPU.
        bare = place not in (HOST, SPARSE) or isinstance(X, np.ndarray)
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

    fit_predict = Estimator.fit_predict  # not the mixin's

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


class SavedClusterer(Clusterer):
    """One that predicts the nearest centre, as whoever reads a model file does."""

    def _saved_pieces(self) -> _model_file.Pieces | None:
        return None

    def _carry_on_from(self, pieces: _model_file.Pieces | None) -> None:
        """Takes what a loaded file has of mini-batches."""

    def save(self, path: _model_file.Path) -> None:
        """Writes the model file that `keymeans predict --model` and `load` read."""
        check_is_fitted(self)
        names = list(getattr(self, "feature_names_in_", ()))
        centers = numbers("cluster_centers_", self.cluster_centers_)
        pieces = self._saved_pieces()
        model = _model_file.Model(centers, self.metric, names, self._scaling, pieces, self._reach)
        _model_file.write(path, model)

    @classmethod
    def load(cls: type[Loaded], path: _model_file.Path) -> Loaded:
        """Reads a model file that `save` or `keymeans fit --model` wrote.

        The estimator can predict, transform and score, and applies the file's scaling if it has
        one. The file does not hold `labels_` or `inertia_`.
        """
        model = _model_file.read(path)
        estimator = cls().set_params(n_clusters=len(model.centers), metric=model.metric)
        estimator.cluster_centers_ = model.centers
        estimator.n_features_in_ = model.centers.shape[1]
        estimator._scaling, estimator._reach = model.scaling, model.reach
        estimator._carry_on_from(model.pieces)
        if model.names:
            estimator.feature_names_in_ = np.array(model.names, dtype=object)
        return estimator
