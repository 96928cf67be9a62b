"""Times the fused CPU engine beside the peers that are installed, and prints Markdown tables.

    PYTHONPATH=build/python python3 bench/cpu.py results.json

Each row is one task: its result is checked, and then keymeans and the peers are timed in turn.
Rows collect in the results file, so --tables and --tasks can take the run in parts.
"""

import argparse
import json
import os
import re
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cpu_peers
import numpy as np
from cpu_tables import Row, markdown
from tasks import ITERATIONS, STANDARD, Task

import keymeans

RUNS, PATIENCE = 3, 5.0  # the median of three runs, or of as many as start within five seconds
CHECKED_WORK = 2e8  # rows * k * d that the seq engine checks
UNTIL_CONVERGED = 1000

# Shapes on both sides of a vector's width, and of the choice between the filters.
ODD = tuple(
    Task(k=k, d=d, n=300_000) for k, d in [(100, 32), (99, 31), (101, 33), (100, 5), (100, 4)]
)
TASKS = {
    "lloyd": STANDARD,
    "seeding": STANDARD,
    "more": (
        Task(k=1024, d=128, n=200_000),
        Task(k=100, d=32, n=1_500_000, dtype="float64", suffix="-float64"),
        Task(k=100, d=32, n=200_000, blobs=100, suffix="-blobs"),
        Task(k=50, d=256, n=100_000, blobs=50, suffix="-blobs"),
    ),
    "sweep": ODD + (Task(k=100, d=32, n=300_000, blobs=100, suffix="-blobs"),),
    "threads": STANDARD[2:3],
}


def timed(run: Callable[[], Any]) -> float:
    """The median seconds of a call."""
    seconds: list[float] = []
    while len(seconds) < RUNS and sum(seconds) < PATIENCE:
        began = time.perf_counter()
        run()
        seconds.append(time.perf_counter() - began)
    return statistics.median(seconds)


def require(holds: bool, task: Task, what: str) -> None:
    if not holds:
        sys.exit(f"{task.name}: {what}")


def fit(points: np.ndarray, start: Any, k: int, iterations: int, **options: Any) -> Any:
    model = keymeans.KMeans(
        k, init=start, max_iter=iterations, tol=0, random_state=0, device="cpu", **options
    )
    return model.fit(points)


def checked_rows(task: Task) -> int:
    return max(int(CHECKED_WORK / task.k / (task.d + 16)), task.k)


def check_against_seq(task: Task, points: np.ndarray, start: Any) -> None:
    """A short fit of the first rows must give the baseline's bits."""
    head = points[: checked_rows(task)]
    fused, seq = (fit(head, start, task.k, 1, engine=engine) for engine in ("fused", "seq"))
    same = np.array_equal(fused.cluster_centers_, seq.cluster_centers_)
    require(same and fused.inertia_ == seq.inertia_, task, "the fit differs from seq's")


def check_labels(task: Task, points: np.ndarray, model: Any) -> None:
    """The labels of rows from all over the data must be the baseline's."""
    step = max(task.n // checked_rows(task), 1)
    labels = model.set_params(engine="seq").predict(points[::step])
    require(np.array_equal(labels, model.labels_[::step]), task, "a label differs from seq's")


def check_peer(task: Task, points: np.ndarray, name: str, peer: cpu_peers.Lloyd) -> None:
    """Warms a peer up with one iteration on the first rows, which must be close to ours."""
    head, start = points[: 5 * task.k], points[: task.k]
    ours = fit(head, start, task.k, 1).cluster_centers_
    same = np.isclose(peer(head, start, 1), ours, atol=1e-3).all(axis=1)
    require(bool(same.mean() > 0.5), task, f"{name} does not take Lloyd's step from our start")


def resident_bytes(field: str) -> int:
    found = re.findall(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())
    return int(found[0]) * 1024


def with_peak_bytes(run: Callable[[], Any]) -> tuple[int, Any]:
    """How far a call raises the resident memory, and its result."""
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = resident_bytes("VmRSS")
    result = run()
    return resident_bytes("VmHWM") - before, result


def time_lloyd(task: Task, table: str, threads: int) -> Row:
    points = task.points()
    start = points[task.start_rows()]
    limit = UNTIL_CONVERGED if task.blobs and table == "more" else ITERATIONS
    run = partial(fit, points, start, task.k, limit, n_threads=threads)
    check_against_seq(task, points, start)
    peak, model = with_peak_bytes(run)
    seconds = {"keymeans": timed(run)}
    check_labels(task, points, model)

    peers = {} if table == "sweep" else cpu_peers.lloyd(task.dtype, with_elkan=table == "more")
    for name, peer in peers.items():
        check_peer(task, points, name, peer)
        seconds[name] = timed(partial(peer, points, start, model.n_iter_))
    return {"seconds": seconds, "iterations": model.n_iter_, "peak": peak}


def time_seeding(task: Task, table: str, threads: int) -> Row:
    points = task.points()
    check_against_seq(task, points, "k-means++")
    seconds = {}
    for name, seed in {"keymeans": keymeans.kmeans_plusplus, **cpu_peers.seeding()}.items():
        seed(points[: task.k], min(task.k, 8), random_state=0)
        seconds[name] = timed(partial(seed, points, task.k, random_state=0))
    return {"seconds": seconds}


def time_threads(task: Task, table: str, threads: int) -> Row:
    points = task.points()
    start = points[task.start_rows()]
    seconds, inertias = {}, set()
    for count in sorted({min(2**power, threads) for power in range(threads.bit_length() + 1)}):
        run = partial(fit, points, start, task.k, ITERATIONS, n_threads=count)
        inertias.add(run().inertia_)
        seconds[str(count)] = timed(run)
    require(len(inertias) == 1, task, "the thread count changed the result")
    return {"seconds": seconds}


def machine(threads: int) -> str:
    names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{names[0] if names else os.uname().machine}, {threads} threads"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("results", type=Path, help="a JSON file that the rows are added to")
    parser.add_argument("--tables", nargs="*", choices=TASKS, default=list(TASKS))
    parser.add_argument("--tasks", nargs="+", metavar="NAME", help="such as k100-d32 [all]")
    parser.add_argument("--share", type=float, default=1, help="of each task's rows [1]")
    args = parser.parse_args()
    known = {task.name for table in args.tables for task in TASKS[table]}
    if unknown := set(args.tasks or ()) - known:
        parser.error(f"those tables have no task {', '.join(sorted(unknown))}")

    warnings.filterwarnings("ignore", "Number of distinct clusters")  # in warm-ups and checks
    threads = int(os.environ.get("OMP_NUM_THREADS", len(os.sched_getaffinity(0))))
    results = json.loads(args.results.read_text()) if args.results.exists() else {}
    for table in args.tables:
        measure = {"seeding": time_seeding, "threads": time_threads}.get(table, time_lloyd)
        for task in TASKS[table]:
            if args.tasks and task.name not in args.tasks:
                continue
            print(f"{table} {task.name}", file=sys.stderr)
            task = task.scaled(args.share)
            row = {"n": task.n, "machine": machine(threads), **measure(task, table, threads)}
            results.setdefault(table, {})[task.name] = row
            partial_file = args.results.with_suffix(".part")
            partial_file.write_text(json.dumps(results, indent=1))
            partial_file.replace(args.results)
    print(markdown(results))


if __name__ == "__main__":
    main()
