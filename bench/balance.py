"""What a cap on the clusters' sizes costs, as Markdown tables.

    python3 bench/balance.py build/lib/libkeymeans.so vectors sift.npy [--gpu]
    python3 bench/balance.py build/lib/libkeymeans.so tables

`vectors` sets balanced fits of all but the last 50,000 rows beside the plain fit. `tables` fits
5,000 rows in unequal blobs, beside k-means-constrained where that is installed.
"""

import argparse
import ctypes
import importlib
import importlib.util
import math
import statistics
import time
from pathlib import Path
from typing import Any, NamedTuple

import capi
import numpy as np

HELD_OUT = 50_000
TABLE_ROWS = 5_000


class Table(NamedTuple):
    d: int
    blobs: int  # of unit variance; blob b has a share of the rows in proportion to 1 / b
    spread: float  # of their centres
    k: int
    cap: float  # in mean sizes

    def points(self, seed: int) -> np.ndarray:
        random = np.random.default_rng(seed)
        shares = 1 / np.arange(1, self.blobs + 1)
        centres = self.spread * random.standard_normal((self.blobs, self.d))
        chosen = random.choice(self.blobs, TABLE_ROWS, p=shares / shares.sum())
        return centres[chosen] + random.standard_normal((TABLE_ROWS, self.d))


TABLES = (
    Table(2, 6, 5, 10, 1.0),
    Table(2, 6, 5, 10, 1.3),
    Table(16, 8, 2, 10, 1.0),
    Table(16, 8, 2, 16, 1.2),
    Table(2, 5, 10, 25, 1.0),
    Table(3, 12, 6, 20, 1.1),
    Table(32, 10, 1, 20, 1.05),
    Table(8, 20, 4, 8, 1.5),
)


class Fit(NamedTuple):
    error: float
    sizes: np.ndarray
    seconds: float


class Fitter:
    """Fits one array, which with `gpu` is first made a PyTorch tensor there."""

    def __init__(self, library: capi.Library, rows: np.ndarray, gpu: bool = False) -> None:
        self.library = library
        self.rows, address = rows, rows.ctypes.data
        if gpu:
            self.tensor = importlib.import_module("torch").from_numpy(rows).cuda()
            address = self.tensor.data_ptr()
        self.device = capi.ON_GPU if gpu else capi.ON_CPU
        self.points = capi.Points(
            ctypes.sizeof(capi.Points),
            address,
            *rows.shape,
            type=capi.TYPES[rows.dtype.name],
            memory=capi.CUDA if gpu else capi.HOST,
        )

    def fit(self, k: int, runs: int = 1, **settings: Any) -> Fit:
        """The time is the median of the runs."""
        centroids = np.empty((k, self.points.d))  # room for either type
        options = self.library.options(device=self.device, **settings)
        times = []
        for _ in range(runs):
            began = time.perf_counter()
            report = self.library.call("km_fit", self.points, k, options, centroids.ctypes.data, 0)
            times.append(time.perf_counter() - began)
        sizes = np.array((ctypes.c_int64 * k).from_address(report.sizes))
        if 0 < options.max_size < sizes.max():
            raise RuntimeError(f"a cluster has {sizes.max()} rows, over {options.max_size}")
        return Fit(report.inertia, sizes, statistics.median(times))


def vectors(library: capi.Library, arguments: argparse.Namespace) -> None:
    rows, k = np.load(arguments.file)[:-HELD_OUT], arguments.k
    fitter, mean = Fitter(library, rows, arguments.gpu), len(rows) / k
    settings: dict[str, dict[str, float]] = {
        "plain": {},
        "cap of 1.2": {"max_size": math.ceil(1.2 * mean)},
        "cap of 1.05": {"max_size": math.ceil(1.05 * mean)},
        "balance 0.5": {"balance": 0.5},
        "balance 1": {"balance": 1},
    }
    fits = {name: fitter.fit(k, 5 if arguments.gpu else 1, **s) for name, s in settings.items()}
    print("| fit | error | largest size | sizes' deviation | ms | time |\n" + "| --- " * 6 + "|")
    for name, fit in fits.items():
        print(
            f"| {name} | {fit.error / fits['plain'].error:.4f} | {fit.sizes.max() / mean:.2f} "
            f"| {fit.sizes.std() / mean:.2f} | {1e3 * fit.seconds:.1f} "
            f"| {fit.seconds / fits['plain'].seconds:.2f} |"
        )


def peer_fit(rows: np.ndarray, k: int, cap: int) -> Fit:
    peer = importlib.import_module("k_means_constrained").KMeansConstrained
    began = time.perf_counter()
    model = peer(k, size_max=cap, random_state=0).fit(rows)
    seconds = time.perf_counter() - began
    error = ((rows - model.cluster_centers_[model.labels_]) ** 2).sum()
    return Fit(error, np.bincount(model.labels_), seconds)


def tables(library: capi.Library) -> None:
    has_peer = importlib.util.find_spec("k_means_constrained") is not None
    print("| d | blobs | k | cap | error | s | over the peer's | its s |\n" + "| --- " * 8 + "|")
    for seed, table in enumerate(TABLES):
        rows, cap = table.points(seed), math.ceil(table.cap * TABLE_ROWS / table.k)
        ours = Fitter(library, rows).fit(table.k, max_size=cap)
        peer = peer_fit(rows, table.k, cap) if has_peer else None
        beside = f"{ours.error / peer.error:.4f} | {peer.seconds:.1f}" if peer else "|"
        print(
            f"| {table.d} | {table.blobs} | {table.k} | {table.cap} | {ours.error:.1f} "
            f"| {ours.seconds:.1f} | {beside} |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("library", type=Path)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("tables")
    of_vectors = commands.add_parser("vectors")
    of_vectors.add_argument("file", type=Path)
    of_vectors.add_argument("-k", type=int, default=1024)
    of_vectors.add_argument("--gpu", action="store_true")
    arguments = parser.parse_args()
    library = capi.Library(arguments.library)
    if arguments.command == "tables":
        tables(library)
    else:
        vectors(library, arguments)


if __name__ == "__main__":
    main()
