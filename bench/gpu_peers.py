"""The GPU libraries that keymeans is timed against. Each runs Lloyd from a given start."""

from collections.abc import Callable
from importlib import metadata, util

import torch
from tasks import ITERATIONS

Peer = Callable[[torch.Tensor, torch.Tensor], object]


def eager_pytorch(points: torch.Tensor, start: torch.Tensor) -> torch.Tensor:
    """Scores in slices of 1 GB. Where k >= d, the norms are folded into the product."""
    k, d = start.shape
    centroids = start
    operand = torch.nn.functional.pad(points, (0, 1), value=1) if k >= d else points
    for _ in range(ITERATIONS):
        norms = centroids.square().sum(1)
        folded = torch.cat([-2 * centroids, norms[:, None]], 1)
        labels = torch.cat(
            [
                (
                    rows @ folded.T if k >= d else torch.addmm(norms, rows, centroids.T, alpha=-2)
                ).argmin(1)
                for rows in operand.split(2**28 // k)
            ]
        )
        sizes = torch.bincount(labels, minlength=k)[:, None]
        sums = torch.zeros_like(start).index_add_(0, labels, points)
        centroids = torch.where(sizes > 0, sums / sizes, centroids)
    return centroids


def flashlib(points: torch.Tensor, start: torch.Tensor, iterations: int = ITERATIONS) -> object:
    from flashlib.primitives.kmeans import flash_kmeans

    k, d = start.shape[-2:]
    start = start.reshape(-1, k, d).clone()
    return flash_kmeans(points, k, max_iters=iterations, init_centroids=start, backend="triton")


def cuml(points: torch.Tensor, start: torch.Tensor) -> object:
    import cupy
    from cuml.cluster import KMeans

    options = {"n_init": 1, "max_iter": ITERATIONS, "tol": 1e-30}
    return KMeans(n_clusters=len(start), init=cupy.asarray(start), **options).fit(
        cupy.asarray(points)
    )


def installed() -> dict[str, tuple[Peer, torch.dtype]]:
    """By name: the peer, and the type that it is given the points in."""
    peers: dict[str, tuple[Peer, torch.dtype]] = {"PyTorch": (eager_pytorch, torch.float32)}
    if util.find_spec("flashlib"):
        peers["FlashLib float32"] = flashlib, torch.float32
        peers["FlashLib float16"] = flashlib, torch.float16
    if util.find_spec("cuml"):
        peers["cuML"] = cuml, torch.float32
    return peers


def versions() -> dict[str, str]:
    packages = metadata.packages_distributions()
    found = (name for name in ("torch", "flashlib", "cuml") if name in packages)
    return {name: metadata.version(packages[name][0]) for name in found}
