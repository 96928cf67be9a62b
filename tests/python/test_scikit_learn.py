"""KMeans as a drop-in: scikit-learn's own checks, its results, and its meta-estimators."""

import inspect
import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn.cluster
from problems import assert_same_bits, assert_same_fit, blobs
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

import keymeans
from keymeans import KMeans


def failed_checks(estimator):
    results = estimator_checks.check_estimator(estimator, on_fail=None, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40
    return {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("parameters", [{}, {"n_clusters": 2, "n_init": 2, "max_iter": 5}])
def test_check_estimator_fails_only_where_scikit_learns_kmeans_does(parameters):
    theirs = failed_checks(sklearn.cluster.KMeans(**parameters))
    ours = failed_checks(KMeans(**parameters))
    assert {name: error for name, error in ours.items() if name not in theirs} == {}


@pytest.mark.filterwarnings("ignore:X (does not have valid|has) feature names")
@pytest.mark.parametrize(
    "check",
    [
        "check_dataframe_column_names_consistency",
        "check_get_feature_names_out_error",
        "check_global_output_transform_pandas",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
    ],
)
def test_checks_of_names_and_set_output(check):
    getattr(estimator_checks, check)("KMeans", KMeans(n_clusters=2))


def test_has_scikit_learns_parameters_and_methods():
    defaults = sklearn.cluster.KMeans(tol="auto", algorithm="auto").get_params()
    assert defaults.items() <= KMeans().get_params().items()
    X = pd.DataFrame(blobs(), columns=list("abcde"))
    theirs, ours = sklearn.cluster.KMeans().fit(X), KMeans().fit(X)
    assert {name for name in dir(theirs) if not name.startswith("_")} <= set(dir(ours))
    assert list(ours.get_feature_names_out()) == list(theirs.get_feature_names_out())


def test_kmeans_plusplus_has_scikit_learns_signature():
    def outline(function):
        return [
            (p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()
        ]

    assert outline(keymeans.kmeans_plusplus) == outline(sklearn.cluster.kmeans_plusplus)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    "stop", [{"tol": 1e-4}, {"tol": 0}, {"tol": 0.05}, {"max_iter": 2}], ids=str
)
def test_same_start_gives_scikit_learns_result(seed, weighted, stop):
    random = np.random.default_rng(seed)
    n, d, k = random.integers(200, 2000), random.integers(1, 40), random.integers(2, 20)
    X, new = blobs(n, d, seed=seed), blobs(50, d, seed=seed + 100)
    weights = random.uniform(0.1, 3, n) if weighted else None
    ours, theirs = (
        estimator(k, init=X[:k], **stop).fit(X, sample_weight=weights)
        for estimator in (KMeans, sklearn.cluster.KMeans)
    )
    assert_same_bits(ours.labels_, theirs.labels_)
    assert ours.n_iter_ == theirs.n_iter_
    assert ours.inertia_ == pytest.approx(theirs.inertia_, rel=1e-12)
    np.testing.assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=1e-12)
    assert_same_bits(ours.predict(new), theirs.predict(new))
    np.testing.assert_allclose(ours.transform(new), theirs.transform(new), atol=1e-9)
    assert ours.score(new) == pytest.approx(theirs.score(new), rel=1e-12)


def test_an_empty_cluster_is_refilled_as_in_scikit_learn():
    X = blobs()
    start = np.vstack([X[:4], np.full(5, 1e3)])
    ours, theirs = (
        KMeans(5, init=start, tol=1e-4).fit(X),
        sklearn.cluster.KMeans(5, init=start).fit(X),
    )
    assert_same_bits(ours.labels_, theirs.labels_)
    assert ours.n_iter_ == theirs.n_iter_


def test_warns_of_too_few_distinct_points():
    X = np.repeat([[0.1], [5], [9]], 10, axis=0)
    with pytest.warns(ConvergenceWarning, match=r"distinct clusters \(3\)") as warned:
        assert KMeans(5, random_state=0).fit(X).inertia_ == 0
    assert warned[0].filename == __file__


@pytest.mark.parametrize("method", ["predict", "transform", "kneighbors", "score", "save"])
def test_needs_a_fit(method):
    with pytest.raises(NotFittedError):
        getattr(KMeans(), method)(blobs())


def test_pickles():
    X = blobs()
    fitted = KMeans(4, random_state=0, metric="cosine").fit(X)
    restored = pickle.loads(pickle.dumps(fitted))
    assert_same_fit(restored, fitted)
    assert_same_bits(restored.predict(X), fitted.labels_)


def test_pipeline_passes_weights_and_names():
    X = pd.DataFrame(blobs(), columns=list("abcde"))
    weights = np.arange(len(X)) % 3
    pipeline = make_pipeline(StandardScaler(), KMeans(3, random_state=0))
    table = pipeline.set_output(transform="pandas").fit_transform(X, kmeans__sample_weight=weights)
    assert list(table.columns) == ["kmeans0", "kmeans1", "kmeans2"]
    alone = KMeans(3, random_state=0).fit(pipeline[0].transform(X), sample_weight=weights)
    assert_same_fit(pipeline[-1], alone)


def test_grid_search_gives_the_same_scores_in_two_jobs():
    X = blobs(3000)
    pipeline = make_pipeline(KMeans(random_state=0), LogisticRegression(max_iter=1000))
    grid = {"kmeans__n_clusters": [1, 8]}
    one, two = (
        GridSearchCV(pipeline, grid, cv=2, n_jobs=jobs, error_score="raise").fit(X, X[:, 0] > 0)
        for jobs in (1, 2)
    )
    assert two.best_params_ == {"kmeans__n_clusters": 8}
    assert_same_bits(two.cv_results_["mean_test_score"], one.cv_results_["mean_test_score"])
