"""A fit with no options is a good fit."""

import numpy as np
import pytest
import quality
from problems import assert_same_fit, blobs
from sklearn.exceptions import ConvergenceWarning

from keymeans import BatchedKMeans, KMeans

X = blobs(2000, centers=20)


def fit(points=X, estimator=KMeans, **parameters):
    return estimator(20, random_state=1, **parameters).fit(points)


def test_a_small_problem_is_refined_unless_told_otherwise():
    default, plain = fit(), fit(refine=False)
    assert_same_fit(default, fit(refine=True))
    assert default.refined_ is True and plain.refined_ is False
    assert default.inertia_ < plain.inertia_


def test_a_given_start_is_refined_only_on_request():
    assert_same_fit(fit(init=X[:20]), fit(init=X[:20], refine=False))
    assert not fit(init=lambda points, k, random_state: points[:k], n_init=1).refined_
    assert fit(init=X[:20], refine=True).inertia_ < fit(init=X[:20]).inertia_


def test_a_batch_has_the_same_defaults():
    batch = fit(np.stack([X, X]), BatchedKMeans)
    assert batch.inertia_[0] == fit().inertia_
    assert batch.refined_.tolist() == [True, True]
    assert batch.route_[0] == fit().route_


def test_the_route_is_the_engines():
    assert "" != fit(engine="seq", refine=False).route_ != fit(refine=False).route_ != ""


def test_an_outlier_ends_a_run_only_under_scikit_learns_rule():
    points = np.vstack([X, np.full(5, 1e6)])
    default, settled, theirs = (fit(points, refine=False, tol=tol) for tol in ("auto", 0, 1e-4))
    assert default.inertia_ < 1.005 * settled.inertia_ < theirs.inertia_
    assert theirs.n_iter_ == 1


def test_cosine_on_parallel_rows_stops_at_once():
    with pytest.warns(ConvergenceWarning, match="distinct clusters"):
        assert (
            KMeans(2, metric="cosine", random_state=0).fit([[1, 5], [3, 15], [5, 25]]).n_iter_ <= 2
        )


@pytest.mark.data
def test_an_outlier_among_the_wines(data_dir):
    wines = quality.SETS["winequality-red.csv"].read(data_dir / "data" / "winequality-red.csv")
    wines[57, 10] = 999999
    default, settled = (KMeans(6, random_state=0, tol=tol).fit(wines) for tol in ("auto", 0))
    assert default.inertia_ == pytest.approx(settled.inertia_, rel=0.005)


@pytest.mark.data
@pytest.mark.parametrize("name", quality.SETS)
def test_the_mean_error_is_near_the_reference(name, data_dir):
    known = quality.SETS[name]
    excess, _ = quality.measure(KMeans(known.k), known.read(data_dir / "data" / name), known.error)
    assert -0.02 < excess <= 0.002
