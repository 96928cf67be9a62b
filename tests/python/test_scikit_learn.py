"""KMeans as a drop-in: scikit-learn's interface, its results, and its meta-estimators."""

import inspect
import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn.cluster
from problems import assert_same_answers, assert_same_bits, assert_same_fit, blobs
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import keymeans
from keymeans import BisectingKMeans, KMeans, MiniBatchKMeans

FAMILY = [KMeans, MiniBatchKMeans, BisectingKMeans]


def test_has_scikit_learns_parameters_and_methods():
    defaults = sklearn.cluster.KMeans(tol="auto", algorithm="auto").get_params()
    assert defaults.items() <= KMeans().get_params().items()
    X = pd.DataFrame(blobs(), columns=list("abcde"))
    theirs, ours = sklearn.cluster.KMeans().fit(X), KMeans().fit(X)
    assert {name for name in dir(theirs) if not name.startswith("_")} <= set(dir(ours))
    assert list(ours.get_feature_names_out()) == list(theirs.get_feature_names_out())


@pytest.mark.parametrize("name", ["k_means", "kmeans_plusplus"])
def test_functions_have_scikit_learns_signatures(name):
    def outline(function):
        return [
            (p.name, p.kind, "auto" if p.name in ours_are_auto else p.default)
            for p in inspect.signature(function).parameters.values()
        ]

    ours_are_auto = ("tol", "algorithm")
    assert outline(getattr(keymeans, name)) == outline(getattr(sklearn.cluster, name))


def test_k_means_is_a_fit():
    X, weights = blobs(), np.arange(600) % 3
    parameters = {"init": "random", "n_init": 2, "max_iter": 3, "tol": 0, "random_state": 1}
    model = KMeans(4, **parameters).fit(X, sample_weight=weights)
    found = keymeans.k_means(X, 4, sample_weight=weights, return_n_iter=True, **parameters)
    expected = model.cluster_centers_, model.labels_, model.inertia_, model.n_iter_
    assert_same_answers(found, expected)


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


@pytest.mark.parametrize("kind", FAMILY)
def test_a_grid_search_finds_the_topics_of_documents(kind):
    random, topics = np.random.default_rng(0), np.arange(90) % 3
    documents = [
        " ".join(f"word{word}" for word in 20 * topic + random.integers(25, size=30))
        for topic in topics
    ]
    pipeline = make_pipeline(TfidfVectorizer(), kind(init="k-means++", n_init=5, random_state=0))
    name = f"{kind.__name__.lower()}__n_clusters"
    search = GridSearchCV(
        pipeline, {name: [2, 3, 6]}, scoring="adjusted_rand_score", cv=2, error_score="raise"
    ).fit(documents, topics)
    assert search.best_params_ == {name: 3} and search.best_score_ == 1
    assert_same_bits(
        clone(search.best_estimator_).fit_predict(documents), search.predict(documents)
    )


@pytest.mark.parametrize("kind", FAMILY)
def test_one_hot_columns_come_out_as_a_frame_of_distances(kind):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {"town": random.integers(40, size=300).astype(str), "age": blobs(300)[:, 0]}
    )
    encoder = make_column_transformer((OneHotEncoder(), ["town"]), (StandardScaler(), ["age"]))
    pipeline = make_pipeline(encoder, kind(3, random_state=0).set_output(transform="pandas"))
    distances = pipeline.fit_transform(table)
    assert list(distances.columns) == list(pipeline.get_feature_names_out())
    dense = pipeline[0].transform(table).toarray()
    np.testing.assert_allclose(distances, pipeline[1].transform(dense), rtol=1e-12)
    assert_same_bits(pipeline[1].predict(dense), pipeline[1].labels_)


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
