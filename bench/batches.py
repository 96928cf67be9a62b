"""Measures batches of real problems on a GPU, beside FlashLib if that is installed.

    python3 bench/batches.py RESULTS.json FOLDER [--library LIB]

FOLDER has sentences.npy, tokens.npy and weights.npy. RESULTS.json gains the section "batches", for
bench/gpu_report.py. First, and with no need of a GPU, the 1-D optimum is compared with that of
ckwrap and kmeans1d, where those are installed.
"""

import argparse
import ctypes
import json
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module, util
from pathlib import Path
from typing import Any

import capi
import numpy as np
from report import write_whole

Row = dict[str, Any]

ITERATIONS = 25
CHECKED = 4  # problems of a batch that are also fitted alone
TASKS = [  # the file, problems, n, d and k
    ("sentences", 1024, 256, 16, 8),
    ("weights", 9216, 384, 1, 16),
    ("sentences", 48, 65_536, 8, 256),
    ("tokens", 12, 75_600, 64, 1000),
]
OPTIMA: dict[str, Callable[[Any, Any, int], Any]] = {  # each package's labels
    "ckwrap": lambda package, row, k: package.ckmeans(row, k).labels,
    "kmeans1d": lambda package, row, k: np.array(package.cluster(row, k).clusters),
}


def compare_optima(library: capi.Library, file: Path, count: int = 256, k: int = 16) -> None:
    """Prints the range of our inertia over each peer's, on evenly spaced rows in float64."""
    table = np.load(file, mmap_mode="r")
    rows = table[:: max(len(table) // count, 1)].astype(np.float64)
    n, centroids = rows.shape[1], np.empty((len(rows), k))
    points = capi.Points(ctypes.sizeof(capi.Points), rows.ctypes.data, n, 1, 1, None, capi.FLOAT64)
    batch = capi.Batch(ctypes.sizeof(capi.Batch), len(rows), n)
    library.call("km_fit_batch", points, batch, k, library.options(), centroids.ctypes.data, None)
    for name in filter(util.find_spec, OPTIMA):
        ratios = []
        for b, row in enumerate(rows):
            labels = OPTIMA[name](import_module(name), row, k)
            means = np.bincount(labels, row) / np.bincount(labels)
            ratios.append(library.batch_report(b).inertia / np.square(row - means[labels]).sum())
        print(f"inertia over {name}'s, {len(rows)} rows: {min(ratios):.14f} to {max(ratios):.14f}")


def problems_of(file: Path, count: int, n: int, d: int) -> Any:
    """[count][n][d] on the GPU: column slices of blocks of n rows, or for d = 1 the file's rows.

    A file with too few rows is repeated.
    """
    import torch

    table = np.load(file, mmap_mode="r")
    if d == 1:
        return torch.tensor(table[np.arange(count) % len(table), :n]).cuda()[..., None]
    slices = min(table.shape[1] // d, count)
    blocks = -(-count // slices)
    rows = torch.tensor(table[: blocks * n, : slices * d]).cuda()
    rows = rows[torch.arange(blocks * n, device="cuda") % len(rows)]
    return rows.view(blocks, n, slices, d).transpose(1, 2).flatten(0, 1)[:count]


def measure(library: capi.Library, points: Any, start: Any, **settings: Any) -> Row:
    import torch
    from gpu_runs import Fit, kernel_times, median_ms

    fit = Fit(library, points, start, **settings)()
    reports = {b: library.batch_report(b) for b in range(0, len(points), len(points) // CHECKED)}
    same = True
    for b, report in reports.items():
        alone = Fit(library, points[b], start[b], seed=b, **settings)()
        same &= torch.equal(alone.labels, fit.labels[b])
        same &= torch.equal(alone.centroids, fit.centroids[b])
        same &= all(
            getattr(alone.report, name) == getattr(report, name)
            for name in ("inertia", "iterations")
        )
    row = {"same": same, "route": fit.report.route.decode(), "ms": median_ms(fit)}
    for kernel, times in kernel_times(fit).items():
        print(f"  {sum(times):>8} us in {len(times):>4} of {kernel[:90]}")
    return row


def time_flashlib(points: Any, start: Any) -> Row:
    from gpu_peers import flashlib
    from gpu_runs import median_ms

    call = partial(flashlib, points.half().contiguous(), start.half(), ITERATIONS)
    try:
        return {"flashlib_ms": median_ms(call)}
    except Exception as error:  # Triton has many ways to refuse a shape
        print(f"  FlashLib failed: {error!r:.200}")
        return {}


def rows_of(library: capi.Library, folder: Path) -> Iterator[Row]:
    defaults = library.options()
    unstarted = {name: getattr(defaults, name) for name in ("init", "max_iter", "tol")}
    for name, count, n, d, k in TASKS:
        points = problems_of(folder / f"{name}.npy", count, n, d)
        start = points[:, np.random.default_rng(0).choice(n, k, replace=False)].float().contiguous()
        task = {"task": f"{count:,} × {n:,} × {d}, k={k:,}"}
        row = measure(library, points, start, max_iter=ITERATIONS)
        row |= time_flashlib(points, start) if util.find_spec("flashlib") else {}
        yield task | {"fit": f"{ITERATIONS} iterations"} | row
        if n < 1000:
            fit = "the optimum" if d == 1 else "default options"
            yield task | {"fit": fit} | measure(library, points, start, **unstarted)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("results", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--library", type=Path, default=Path("build/lib/libkeymeans.so"))
    arguments = parser.parse_args()
    library = capi.Library(arguments.library)
    compare_optima(library, arguments.folder / "weights.npy")
    if not library.c.km_gpu_count():
        print("There is no GPU, so nothing is timed.")
        return

    import gpu_peers
    import torch

    results = json.loads(arguments.results.read_text()) if arguments.results.exists() else {}
    rows: list[Row] = []
    card = torch.cuda.get_device_name()
    results["batches"] = {"card": card, "versions": gpu_peers.versions(), "rows": rows}
    for row in rows_of(library, arguments.folder):
        print(json.dumps(row, ensure_ascii=False), flush=True)
        rows.append(row)
        write_whole(arguments.results, json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
