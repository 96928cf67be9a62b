"""The libraries that bench/codebook.py times. Each gets the rows in its own fastest type, and that
copy is not timed. From the rows and k, each gives its settings: a trainer from a seed to centroids.
"""

from collections.abc import Callable
from functools import partial
from importlib import metadata
from importlib.util import find_spec
from typing import Any

import numpy as np

Settings = dict[str, Callable[[int], Any]]


def e_means(rows: Any, k: int) -> Settings:
    from faiss.contrib.e_means import Emeans

    rows, backend = rows.bfloat16(), "cute" if find_spec("quack") else "triton"

    def train(epochs: int, seed: int) -> Any:
        model = Emeans(rows.shape[1], k, nepochs=epochs, assignment_backend=backend, seed=seed)
        return model.train(rows)[0]

    return {f"{epochs} epochs, {backend}": partial(train, epochs) for epochs in (2, 5)}


def flashlib(rows: Any, k: int) -> Settings:
    from flashlib.primitives.kmeans import flash_kmeans

    rows = rows.half()

    def train(seed: int) -> Any:
        start = rows[np.random.default_rng(seed).choice(len(rows), k, replace=False)]
        found = flash_kmeans(rows, k, max_iters=25, init_centroids=start[None], backend="triton")
        return found[1].reshape(k, -1)

    return {"25 iterations": train}


def super_kmeans(rows: Any, k: int) -> Settings:
    from superkmeans import SuperKMeans

    rows = rows.astype(np.float32)

    def train(seed: int, **options: Any) -> Any:
        return SuperKMeans(k, rows.shape[1], seed=seed, **options).train(rows)

    whole: dict[str, Any] = {
        "hierarchical": False,
        "sampling_fraction": 1.0,
        "max_points_per_cluster": len(rows),
    }
    return {
        "default": train,
        "25 iterations": partial(train, iters=25, early_termination=False, **whole),
    }


def faiss_kmeans(rows: Any, k: int) -> Settings:
    import faiss

    rows = rows.astype(np.float32)

    def train(seed: int) -> Any:
        model = faiss.Kmeans(rows.shape[1], k, seed=seed)
        model.train(rows)
        return model.centroids

    return {"default": train}


def installed(on_gpu: bool) -> dict[str, Callable[[Any, int], Settings]]:
    peers = (
        [("e-means", "faiss", e_means), ("FlashLib", "flashlib", flashlib)]
        if on_gpu
        else [("SuperKMeans", "superkmeans", super_kmeans), ("FAISS", "faiss", faiss_kmeans)]
    )
    return {name: settings for name, module, settings in peers if find_spec(module)}


def versions() -> dict[str, str]:
    packages = metadata.packages_distributions()
    found = (name for name in ("faiss", "flashlib", "superkmeans") if name in packages)
    return {name: metadata.version(packages[name][0]) for name in found}
