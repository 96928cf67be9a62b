"""Exact k-means, with the same bits on every device, behind scikit-learn's interface."""

from . import _core
from ._batched import BatchedKMeans
from ._bisecting import BisectingKMeans
from ._core import gpu_count, release_memory
from ._kmeans import KMeans, k_means
from ._minibatch import MiniBatchKMeans
from ._seeding import kmeans_plusplus

__version__ = _core.version()
__all__ = [
    "BatchedKMeans",
    "BisectingKMeans",
    "KMeans",
    "MiniBatchKMeans",
    "gpu_count",
    "k_means",
    "kmeans_plusplus",
    "release_memory",
]
