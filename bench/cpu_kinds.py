"""The fused CPU engine beside a busy process, and on each type of point, as Markdown tables.

    python3 bench/cpu_kinds.py build/lib/libkeymeans.so

A time is the median of five, taken in turns with the others of its line.
"""

import argparse
import ctypes
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from capi import FLOAT32, GIVEN, Library, Points
from tasks import ITERATIONS, STANDARD, Task

FLOAT16, BFLOAT16, UINT8 = 3, 4, 6  # km_type
ON_CPU = 1  # km_device
ROUNDS = 5


def medians_ms(calls: list[Callable[[], object]]) -> list[float]:
    times = np.empty((ROUNDS, len(calls)))
    for turn, at in np.ndindex(times.shape):
        start = time.perf_counter()
        calls[at]()
        times[turn, at] = time.perf_counter() - start
    return [1e3 * statistics.median(column) for column in times.T]


def fitter(
    library: Library, X: np.ndarray, kind: int, k: int, **settings: int
) -> Callable[[], object]:
    n, d = X.shape
    centroids, labels = np.empty((k, d), np.float32), np.empty(n, np.int32)
    options = library.options(device=ON_CPU, refine=0, tol=0, **settings)

    def fit() -> object:
        points = Points(size=ctypes.sizeof(Points), data=X.ctypes.data, n=n, d=d, type=kind)
        return library.call("km_fit", points, k, options, centroids.ctypes.data, labels.ctypes.data)

    return fit


def beside_a_busy_process(library: Library) -> None:
    print("| beside one busy process | one thread, ms | default threads, ms |\n| --- | --- | --- |")
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        try:
            for task in (Task(k=20, d=8, n=20_000), Task(k=100, d=32, n=50_000)):
                X = task.points()
                fits = [
                    fitter(library, X, FLOAT32, task.k, max_iter=100, threads=t) for t in (1, 0)
                ]
                one, default = medians_ms(fits)
                print(f"| {task.name}, n = {task.n:,} | {one:.1f} | {default:.1f} |")
        finally:
            busy.kill()


def on_each_type(library: Library, share: float) -> None:
    print("\n| Lloyd, ms | float32 | float16 | bfloat16 | uint8 |\n| --- | --- | --- | --- | --- |")
    for task in (task.scaled(share) for task in STANDARD):
        X = np.clip(np.round(12 * task.points() + 128), 0, 255)  # exact in every type
        start = X[task.start_rows()]
        stored = {
            FLOAT32: X,
            FLOAT16: X.astype(np.float16),
            BFLOAT16: (X.view(np.uint32) >> 16).astype(np.uint16),
            UINT8: X.astype(np.uint8),
        }
        given = {"init": GIVEN, "start": start.ctypes.data, "max_iter": ITERATIONS}
        times = medians_ms(
            [fitter(library, Y, kind, task.k, **given) for kind, Y in stored.items()]
        )
        print(f"| {task.name}, n = {task.n:,} | " + " | ".join(f"{t:.1f}" for t in times) + " |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("library", type=Path)
    parser.add_argument("--share", type=float, default=0.1, help="of each task's rows")
    arguments = parser.parse_args()
    library = Library(arguments.library)
    beside_a_busy_process(library)
    on_each_type(library, arguments.share)


if __name__ == "__main__":
    main()
