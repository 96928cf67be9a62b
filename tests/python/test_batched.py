"""BatchedKMeans against separate fits."""

import pickle

import numpy as np
import pytest
from problems import assert_same_bits, assert_same_fit, blobs, peak_bytes
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from keymeans import BatchedKMeans, KMeans

B, N, D, K = 4, 2000, 16, 5
VIEW = blobs(N, B * D, dtype=np.float32).reshape(N, B, D).swapaxes(0, 1)
WEIGHTS = np.random.default_rng(0).uniform(size=(B, N))


def assert_is_each(batch, fits):
    for name in ("cluster_centers_", "labels_", "inertia_", "n_iter_"):
        assert_same_bits(getattr(batch, name), np.stack([getattr(fit, name) for fit in fits]))


@pytest.mark.parametrize(
    "X",
    [VIEW, VIEW.copy(), VIEW.astype("f8", order="F"), np.broadcast_to(VIEW[0], VIEW.shape)],
    ids=["view", "dense", "Fortran order", "one problem repeated"],
)
@pytest.mark.parametrize("weights", [None, WEIGHTS, WEIGHTS[0]], ids=["none", "own", "shared"])
def test_gives_the_bits_of_separate_fits(X, weights):
    each = [None] * B if weights is None else np.broadcast_to(weights, (B, N))
    fits = [KMeans(K, random_state=7 + b).fit(X[b], sample_weight=each[b]) for b in range(B)]
    batch = BatchedKMeans(K, random_state=7).fit(X, sample_weight=weights)
    assert_is_each(batch, fits)
    assert_same_bits(batch.predict(X[:, :99]), batch.labels_[:, :99])
    assert_same_bits(batch.score(X, sample_weight=weights), -batch.inertia_)


def test_each_problem_may_have_its_own_seed_or_start():
    seeds = [9, 2, 2, 40]
    fits = [KMeans(K, random_state=seed).fit(x) for x, seed in zip(VIEW, seeds, strict=True)]
    assert_is_each(BatchedKMeans(K, random_state=seeds).fit(VIEW), fits)
    fits = [KMeans(K, init=x[:K]).fit(x) for x in VIEW]
    assert_is_each(BatchedKMeans(K, init=VIEW[:, :K]).fit(VIEW), fits)


def test_a_view_is_not_copied():
    assert peak_bytes(lambda: BatchedKMeans(K).fit(VIEW).predict(VIEW)) < VIEW.nbytes / 2


def test_clones_and_pickles():
    batch = BatchedKMeans(K, random_state=0, metric="cosine").fit(VIEW[:1])
    assert_same_fit(pickle.loads(pickle.dumps(batch)), batch)
    assert_same_bits(clone(batch).fit_predict(VIEW[:1]), batch.labels_)


def test_refusals():
    with pytest.raises(ValueError, match="n_problems, n_samples, n_features"):
        BatchedKMeans(K).fit(VIEW[0])
    with pytest.raises(ValueError, match="2 seeds, but X has 4 problems"):
        BatchedKMeans(K, random_state=[1, 2]).fit(VIEW)
    with pytest.raises(ValueError, match="init must be"):
        BatchedKMeans(K, init=print).fit(VIEW)
    with pytest.raises(ValueError, match="does not match cluster_centers_"):
        BatchedKMeans(K).fit(VIEW).predict(VIEW[:2])
    X = VIEW.copy()
    X[2, 57, 3] = np.nan
    with pytest.raises(ValueError, match="problem 2.*row 57"):
        BatchedKMeans(K).fit(X)


@pytest.mark.parametrize("d", [1, 3])
def test_problems_of_unequal_length(d):
    X, lengths = VIEW[:, :40, :d].copy(), [40, 9, 25, 5]
    padding = np.arange(40) >= np.array(lengths)[:, None]
    X[padding] = np.nan
    batch = BatchedKMeans(K, random_state=7).fit(X, lengths=lengths)
    for b, n in enumerate(lengths):
        fit = KMeans(K, random_state=7 + b).fit(X[b, :n])
        assert_same_bits(batch.cluster_centers_[b], fit.cluster_centers_)
        assert_same_bits(batch.labels_[b, :n], fit.labels_)
        assert batch.algorithm_[b] == fit.algorithm_ == ("optimal" if d == 1 else "lloyd")
    assert (batch.labels_[padding] == -1).all() and not batch.too_few_.any()
    assert_same_bits(batch.score(X, lengths=lengths), -batch.inertia_)
    batch.cluster_centers_ = batch.cluster_centers_.astype("f8")
    assert_same_bits(batch.predict(X, lengths), batch.labels_)
    for bad in ([40, 9], [40.0, 9, 25, 5], [40, 9, 41, 5]):
        with pytest.raises(ValueError, match="lengths must be 4 integers|problem 2 has the length"):
            batch.fit(X, lengths=bad)


def test_a_problem_with_too_few_points_is_reported_alone():
    X, weights = VIEW[:, :40], np.ones((B, 40))
    weights[1] = weights[3, 2:] = 0
    with pytest.warns(ConvergenceWarning, match="2 of the 4 problems: 1, 3"):
        batch = BatchedKMeans(K, random_state=0).fit(X, sample_weight=weights)
    assert batch.too_few_.tolist() == [False, True, False, True]
    assert_same_bits(batch.predict(X), batch.labels_)
    alone = KMeans(K, random_state=2).fit(X[2], sample_weight=weights[2])
    assert_same_bits(batch.cluster_centers_[2], alone.cluster_centers_)
