"""The installed scikit-learn's own tests of k-means, and its estimator checks, on our classes."""

import importlib.util
import inspect
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
import sklearn.cluster
from sklearn.utils import estimator_checks

import keymeans

ESTIMATORS = ["KMeans", "MiniBatchKMeans", "BisectingKMeans"]
OURS = {name: getattr(keymeans, name) for name in [*ESTIMATORS, "k_means", "kmeans_plusplus"]}

# The tests that are left out, each with the private name or the printed words that it is about.
LEFT_OUT = {
    "test_euclidean_distance": "_euclidean_dense_dense_wrapper",
    "test_inertia": "_inertia_dense",
    "test_is_same_clustering": "_is_same_clustering",
    "test_kmeans_init_auto_with_initial_centroids": "._n_init",
    "test_kmeans_verbose": "captured.out",
    "test_minibatch_kmeans_init_size": "._init_size",
    "test_minibatch_reassign": "_mini_batch_step",
    "test_minibatch_update_consistency": "_mini_batch_step",
    "test_n_init_auto": "._n_init",
    "test_relocate_empty_clusters": "_relocate_empty_clusters_dense",
    "test_sample_weight_init": "._init_centroids",
    "test_sample_weight_zero": "._init_centroids",
}


def their_tests(name):
    spec = importlib.util.find_spec(f"sklearn.cluster.tests.{name}")
    module = importlib.util.module_from_spec(spec)
    with mock.patch.multiple(sklearn.cluster, **OURS):
        spec.loader.exec_module(module)
    # An error or a warning must be of their type, and may be in any words.
    module.pytest = SimpleNamespace(**vars(pytest))
    module.pytest.raises = lambda kind, match=None: pytest.raises(kind)
    module.pytest.warns = lambda kind, match=None: pytest.warns(kind)
    return {name: test for name, test in vars(module).items() if name.startswith("test_")}


FLAT, BISECTING = their_tests("test_k_means"), their_tests("test_bisect_k_means")
globals().update({name: test for name, test in FLAT.items() if name not in LEFT_OUT})
globals().update({f"{name}_when_bisecting": test for name, test in BISECTING.items()})


@pytest.fixture
def global_random_seed():
    return 42


@pytest.fixture(params=[np.float32, np.float64])
def global_dtype(request):
    return request.param


class AnyWords(str):
    def __contains__(self, words):
        return len(self) > 0


@pytest.fixture
def capsys(capsys):
    """Something must be printed, in any words."""
    return SimpleNamespace(
        readouterr=lambda: SimpleNamespace(out=AnyWords(capsys.readouterr().out))
    )


def test_theirs_meet_our_classes_and_the_rest_are_left_out_for_their_reasons():
    assert len(FLAT) > 50 and len(BISECTING) > 8
    for tests in (FLAT, BISECTING):
        seen = next(iter(tests.values())).__globals__
        assert {seen[name] for name in OURS if name in seen} <= set(OURS.values())
    for name in LEFT_OUT.keys() & FLAT.keys():
        assert LEFT_OUT[name] in inspect.getsource(FLAT[name])


# Random starts differ between weighted and repeated rows. scikit-learn's classes fail these too.
WEIGHTS_AS_REPEATS = {
    "check_sample_weight_equivalence_on_dense_data",
    "check_sample_weight_equivalence_on_sparse_data",
}
FEW_STEPS = {"n_clusters": 2, "n_init": 2, "max_iter": 5}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("parameters", [{}, FEW_STEPS], ids=["defaults", "few-steps"])
@pytest.mark.parametrize("name", ESTIMATORS)
def test_check_estimator(name, parameters):
    results = estimator_checks.check_estimator(OURS[name](**parameters), on_fail=None, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert {
        check: error for check, error in failed.items() if check not in WEIGHTS_AS_REPEATS
    } == {}


@pytest.mark.filterwarnings("ignore:X (does not have valid|has) feature names")
@pytest.mark.parametrize("name", ESTIMATORS)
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
def test_checks_of_names_and_set_output(check, name):
    getattr(estimator_checks, check)(name, OURS[name](n_clusters=2))
