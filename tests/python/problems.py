"""Seeded inputs, and the comparison of two fits."""

import tracemalloc

import numpy as np
import pytest

from keymeans._values import to_host

NARROW_TYPES = ["float16", "bfloat16", "int8", "uint8"]


def blobs(n=600, d=5, centers=6, dtype=np.float64, seed=0):
    """Blobs that overlap, so that a fit takes several iterations. They hold no ties."""
    random = np.random.default_rng(seed)
    middles = random.normal(scale=2, size=(centers, d))
    return (middles[random.integers(centers, size=n)] + random.normal(size=(n, d))).astype(dtype)


def narrow_blobs(n, d, dtype):
    """Blobs over most of an 8-bit range, so that a wrong sign or a wrong type shows."""
    values = (20 * blobs(n, d)).clip(-128, 127) + (128 if dtype == "uint8" else 0)
    return values.astype(
        pytest.importorskip("ml_dtypes").bfloat16 if dtype == "bfloat16" else dtype
    )


def peak_bytes(work):
    """The most that Python and NumPy hold at once."""
    work()  # a first call may import modules
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def assert_same_bits(actual, expected):
    actual, expected = np.asarray(to_host(actual)), np.asarray(to_host(expected))
    np.testing.assert_array_equal(actual, expected, strict=True)
    assert np.isfinite(actual).all()


def answers(model, points, weights=None):
    return [
        model.predict(points),
        model.transform(points),
        *model.kneighbors(points, 3),
        *model.kneighbors(points, 2, squared=True),
        model.score(points, sample_weight=weights),
    ]


def assert_same_answers(actual, expected):
    for one, other in zip(actual, expected, strict=True):
        assert_same_bits(one, other)


def assert_same_fit(actual, expected):
    for name in ("cluster_centers_", "labels_", "inertia_", "n_iter_"):
        assert_same_bits(getattr(actual, name), getattr(expected, name))
