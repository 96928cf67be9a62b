"""The nearest few centres."""

import numpy as np
import pytest
from problems import assert_same_bits, blobs
from sklearn.neighbors import NearestNeighbors

from keymeans import KMeans


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("m", [1, 8, 40])
def test_agrees_with_transform_and_predict(dtype, metric, m):
    X = blobs(700, 19, dtype=dtype)
    model = KMeans(40, random_state=0, metric=metric, refine=False).fit(X)
    distances, indices = model.kneighbors(X, m)
    assert_same_bits(distances, np.sort(model.transform(X))[:, :m])
    assert_same_bits(distances, np.take_along_axis(model.transform(X), indices, axis=1))
    assert_same_bits(indices[:, 0], model.labels_)
    assert_same_bits(model.kneighbors(X, m, return_distance=False), indices)


def test_gives_what_scikit_learn_finds_among_the_centres():
    X = blobs()
    model = KMeans(20, random_state=0).fit(X)
    ours, theirs = model.kneighbors(X), NearestNeighbors().fit(model.cluster_centers_).kneighbors(X)
    np.testing.assert_allclose(ours[0], theirs[0], rtol=1e-12)
    np.testing.assert_array_equal(ours[1], theirs[1])


def test_ties_go_to_the_lowest_index_and_squares_are_exact():
    centers = np.float32([[4097], [-3], [3], [1]])
    model = KMeans(4, init=centers).fit(centers)
    squares, indices = model.kneighbors(np.uint8([[0]]), 4, squared=True)
    assert indices.tolist() == [[3, 1, 2, 0]]
    assert squares.tolist() == [[1, 9, 9, 4097**2]]


@pytest.mark.parametrize("m", [0, 4, 1.5, None])
def test_a_bad_count_is_named(m):
    with pytest.raises(ValueError, match="n_neighbors"):
        KMeans(3).fit(blobs()).kneighbors(blobs(), m)
