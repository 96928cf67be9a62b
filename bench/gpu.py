"""Measures the fused engine on a GPU, beside the peers that are installed.

    python3 bench/gpu.py RESULTS.json [--sections lloyd seeding ...]

Each result is checked before it is timed. RESULTS.json gains the sections that ran, and
bench/gpu_report.py turns it into the tables and the chart of docs/performance.md.
"""

import argparse
import json
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import capi
import gpu_peers
import numpy as np
import torch
from gpu_runs import (
    Fit,
    Nearest,
    describe,
    kernel_times,
    median_ms,
    medians_ms,
    narrowed,
    points_of,
    start_of,
    wrong_labels,
)
from report import write_whole
from tasks import ITERATIONS, LARGE, STANDARD, Task

Row = dict[str, Any]
GB = 10**9


@dataclass
class Bench:
    library: capi.Library
    peers: dict[str, tuple[gpu_peers.Peer, torch.dtype]]
    thrust_work: float
    profile: bool
    data: Path | None

    def time_peers(self, points: torch.Tensor, start: torch.Tensor, names: list[str]) -> Row:
        times: Row = {}
        for name in filter(self.peers.__contains__, names):
            peer, dtype = self.peers[name]
            call = partial(peer, points.to(dtype), start.to(dtype))
            times[name] = median_ms(call, 0.05) / ITERATIONS
        return times

    def checked_fit(self, task: Task, points: torch.Tensor) -> tuple[Fit, Row]:
        fit = Fit(self.library, points, start_of(task, points))()
        wrong = wrong_labels(points, fit.centroids, fit.labels)
        return fit, {"task": task.name, "n": task.n, "wrong": wrong, "ms": fit.ms_an_iteration()}


def lloyd(bench: Bench) -> Iterator[Row]:
    for task in STANDARD + LARGE:
        points = points_of(task)
        fit, row = bench.checked_fit(task, points)
        row["bytes"] = fit.report.device_bytes
        if bench.profile:
            row["kernels"] = kernel_times(fit)
        row["peers"] = bench.time_peers(points, start_of(task, points), list(bench.peers))
        _, moved = bench.checked_fit(task, points.add_(100))
        yield row | {"offset_ms": moved["ms"], "offset_wrong": moved["wrong"]}


def padded(points: torch.Tensor) -> torch.Tensor:
    """The same rows, further apart: at d = 768 a thread a row otherwise thrashes the cache."""
    n, d = points.shape
    return points.new_empty(n, d + 8)[:, :d].copy_(points)


def bits(bench: Bench) -> Iterator[Row]:
    """The thrust engine takes minutes on the largest tasks, so it may get only their first rows."""
    for whole in STANDARD + LARGE:
        task = whole.scaled(min(bench.thrust_work / (whole.n * whole.k * whole.d), 1))
        row: Row = {
            "task": task.name,
            "n": whole.n,
            "thrust_n": task.n,
            "repeats": True,
            "thrust": True,
        }
        for offset in 0, 100:
            points = points_of(whole, offset)
            first, second = (Fit(bench.library, points, start_of(whole, points))() for _ in "12")
            row["repeats"] &= first.same_bits(second)
            rows, start = points[: task.n], start_of(task, points)
            thrust = Fit(bench.library, padded(rows), start, engine=capi.THRUST)()
            row["thrust"] &= Fit(bench.library, rows, start)().same_bits(thrust)
        yield row


def seeding(bench: Bench) -> Iterator[Row]:
    for task in STANDARD + LARGE[:1]:
        points = points_of(task)
        centres = torch.empty(task.k, task.d, device="cuda")

        def seed(points: torch.Tensor = points, centres: torch.Tensor = centres) -> None:
            arguments = describe(points), len(centres), None, centres.data_ptr(), None
            bench.library.call("km_seed", *arguments)

        row = {"task": task.name, "ms": median_ms(seed)}
        yield row | ({"kernels": kernel_times(seed)} if bench.profile else {})


def variants(bench: Bench) -> Iterator[Row]:
    """Float64, weights, ten times the points, and very many centroids."""
    for task in STANDARD[1:3] + LARGE[:1]:
        points = points_of(task)
        weights = torch.rand(task.n, dtype=torch.float64, device="cuda")
        row = bench.checked_fit(task, points)[1]
        weighted = Fit(bench.library, points, start_of(task, points), weights)
        row["weighted_ms"] = weighted.ms_an_iteration()
        for name, other in (
            ("float64", replace(task, dtype="float64")),
            ("tenfold", task.scaled(10)),
        ):
            found = bench.checked_fit(other, points_of(other))[1]
            row |= {f"{name}_ms": found["ms"], "wrong": row["wrong"] + found["wrong"]}
        yield row


def types(bench: Bench) -> Iterator[Row]:
    """Each narrow type, and then the same values as float32."""
    for task in STANDARD + LARGE:
        row: Row = {"task": task.name, "same": True}
        for name in "float16", "bfloat16", "int8", "uint8":
            points = narrowed(points_of(task), name)
            start = start_of(task, points).float()
            fits = [Fit(bench.library, rows, start)() for rows in (points, points.float())]
            row["same"] &= fits[0].same_bits(fits[1])
            row[name] = [
                {"ms": ms / fit.report.iterations, "bytes": fit.report.device_bytes}
                for fit, ms in zip(fits, medians_ms(fits), strict=True)
            ]
        yield row


def nearest(bench: Bench) -> Iterator[Row]:
    """On the files of --data, but for their last 50,000 rows. seq checks 256 of the rows."""
    for name, k in (("sift", 16_384), ("sentences", 4096)) if bench.data else ():
        points = torch.from_numpy(np.load(f"{bench.data}/{name}.npy")[:-50_000]).cuda()
        start = start_of(Task(k, points.shape[1], len(points)), points).float()
        fit = Fit(bench.library, points, start)()
        predict = describe(points), fit.centroids.data_ptr(), k, None, fit.labels.data_ptr(), None
        searches = [Nearest(bench.library, points, fit.centroids, m)() for m in (8, 32)]
        step = len(points) // 256
        some, on_host = points[::step].cpu().contiguous(), fit.centroids.cpu()
        oracle = Nearest(bench.library, some, on_host, 32, engine=capi.SEQ)()
        same = all(
            torch.equal(found[::step].cpu(), expected[:, : found.shape[1]])
            for search in searches
            for found, expected in zip(search.results, oracle.results, strict=True)
        )
        times = medians_ms([partial(bench.library.call, "km_predict", *predict), *searches])
        row = {"task": f"{name}-k{k}, {len(points):,} rows", "same": same}
        yield row | dict(zip(("predict", "m8", "m32"), times, strict=True))


def sweep(bench: Bench) -> Iterator[Row]:
    for d in 1, 3, 7, 33, 100, 384, 1536:
        for blobs in 0, 300:
            n = min(10**6, 10**8 // d)
            points = points_of(Task(1, d, n, blobs))
            for k in 2, 10, 65, 300, 5000:
                task = Task(k, d, n, blobs, suffix=" blobs" if blobs else "")
                row = bench.checked_fit(task, points)[1]
                names = ["PyTorch", "FlashLib float32", "cuML"]
                yield row | {"peers": bench.time_peers(points, start_of(task, points), names)}


def huge_k(bench: Bench) -> Iterator[Row]:
    task = Task(65_536, 128, 4_000_000)
    points = points_of(task)
    row = bench.checked_fit(task, points)[1]
    yield row | {"peers": bench.time_peers(points, start_of(task, points), ["FlashLib float32"])}


def transfers(bench: Bench) -> Iterator[Row]:
    """20 GB uploaded whole, and 16 GB streamed under a 2 GB limit, with d = 128 and k = 256."""
    pinned = torch.empty(GB, dtype=torch.uint8, pin_memory=True)
    on_gpu = torch.empty_like(pinned, device="cuda")
    yield {"what": "a pinned copy", "rate": 1e3 / median_ms(lambda: on_gpu.copy_(pinned))}

    piece = Task(256, 128, GB // 512)
    host = torch.from_numpy(np.empty((20 * piece.n, piece.d), np.float32))
    host.view(20, piece.n, piece.d)[:] = points_of(piece).cpu()
    start, streamed = start_of(piece, host), 16 * piece.n

    def measure(what: str, points: torch.Tensor, limit: int) -> Row:
        bench.library.trim()
        free = torch.cuda.mem_get_info()[0]
        fit = Fit(bench.library, points, start, max_iter=2, memory_limit=limit)()
        taken = free - torch.cuda.mem_get_info()[0]
        ms = fit.report.loop_ms / 2 if limit else fit.report.upload_ms
        last = (part.cuda() for part in (points[-100_000:], fit.centroids, fit.labels[-100_000:]))
        moved = points.nbytes - limit  # at least: what stays on the device is under the limit
        row = {"what": what, "rate": moved / ms / 1e6, "bytes": taken, "wrong": wrong_labels(*last)}
        torch.cuda.empty_cache()
        return row | {"input": points.nbytes, "setup_ms": fit.report.upload_ms}

    yield measure("an upload from pageable memory", host, 0)
    yield measure("streaming from registered memory", host[:streamed], 2 * GB)
    with tempfile.NamedTemporaryFile() as file:
        host[:streamed].numpy().tofile(file.name)
        mapped = np.memmap(file.name, np.float32, "r", shape=(streamed, piece.d))
        yield measure("streaming from a mapped file", torch.from_numpy(mapped), 2 * GB)


SECTIONS = {
    f.__name__: f
    for f in (lloyd, bits, seeding, variants, types, nearest, sweep, huge_k, transfers)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("results", type=Path)
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--library", type=Path, default=Path("build/lib/libkeymeans.so"))
    parser.add_argument("--peers", nargs="*", help="only these, by their names in the tables")
    parser.add_argument("--profile", action="store_true", help="list each kernel's times too")
    parser.add_argument(
        "--thrust-work", type=float, default=1e10, help="the most n * k * d for the thrust engine"
    )
    parser.add_argument("--data", type=Path, help="a folder with sift.npy and sentences.npy")
    arguments = parser.parse_args()
    peers = gpu_peers.installed()
    if arguments.peers is not None:
        peers = {name: peers[name] for name in arguments.peers}
    bench = Bench(
        capi.Library(arguments.library),
        peers,
        arguments.thrust_work,
        arguments.profile,
        arguments.data,
    )

    results = json.loads(arguments.results.read_text()) if arguments.results.exists() else {}
    for name in arguments.sections:
        rows: list[Row] = []
        card = torch.cuda.get_device_name()
        results[name] = {"card": card, "versions": gpu_peers.versions(), "rows": rows}
        for row in SECTIONS[name](bench):
            print(name, json.dumps(row), flush=True)
            rows.append(row)
            write_whole(arguments.results, json.dumps(results, indent=1) + "\n")
        bench.library.trim()
        torch.cuda.empty_cache()


if __name__ == "__main__":
    main()
