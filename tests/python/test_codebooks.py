"""A large fit with default options, as the quantiser of a FAISS index."""

import numpy as np
import pytest

from keymeans import KMeans

faiss = pytest.importorskip("faiss")


def curve(index, queries, truth):
    """The vectors scanned and the share of the true ten nearest found, for several probe counts."""
    points = []
    for index.nprobe in 1, 2, 4, 8, 16:
        faiss.cvar.indexIVF_stats.reset()
        found = index.search(queries, 10)[1]
        recall = (found[:, :, None] == truth[:, None, :]).any(1).mean()
        points.append((faiss.cvar.indexIVF_stats.ndis, recall))
    return np.array(points).T


def test_an_index_on_our_centroids_has_the_recall_of_one_on_its_own(code_blocks):
    random = np.random.default_rng(0)
    topics = random.standard_normal((900, 24))[(900 * random.random(72_000) ** 2).astype(int)]
    latent = topics + random.standard_normal(topics.shape)
    X, queries = np.split(np.tanh(latent @ random.standard_normal((24, 128)) / 5), [66_000])
    X, queries = X.astype(np.float32), queries.astype(np.float32)

    algorithms = []

    class Watched(KMeans):
        def fit(self, X):
            algorithms.append(super().fit(X).algorithm_)
            return self

    names = {"X": X, "faiss": faiss, "KMeans": Watched}
    exec(*code_blocks("docs/codebooks.md", "python"), names)
    assert algorithms == ["grow"]

    own = faiss.index_factory(X.shape[1], f"IVF{names['index'].nlist},Flat")
    own.train(X)
    own.add(X)
    truth = faiss.knn(queries, X, 10)[1]
    scanned, recall = curve(names["index"], queries, truth)
    own_scanned, own_recall = curve(own, queries, truth)
    assert (np.interp(own_scanned[1:-1], scanned, recall) >= own_recall[1:-1]).all()
