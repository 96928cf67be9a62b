"""What a call from Python costs beyond the same call of the C API, as a Markdown table.

    PYTHONPATH=build/python python3 bench/python_overhead.py build/lib/libkeymeans.so FOLDER

It writes FOLDER/python-overhead.md. The C API is called through ctypes, with arguments and outputs
made beforehand. PyTorch and CuPy are measured when there is a GPU.
"""

import argparse
import ctypes
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from capi import CUDA, FLOAT32, HOST, Options, Points

import keymeans

N, D, K = 2048, 16, 16
TOL = 1e-4  # with no refinement either: a short fit shows the difference best
ROUNDS = 300


def inputs() -> Iterator[tuple[str, Any, int, Callable[[Any], int]]]:
    """The kind of array, the points, their km_memory, and how to find an array's address."""
    X = np.random.default_rng(0).normal(size=(N, D)).astype(np.float32)
    yield "NumPy, on the CPU", X, HOST, lambda array: array.ctypes.data
    if keymeans.gpu_count():
        import cupy
        import torch

        gpu = torch.cuda.get_device_name()
        yield f"PyTorch, on {gpu}", torch.tensor(X, device="cuda"), CUDA, torch.Tensor.data_ptr
        yield f"CuPy, on {gpu}", cupy.asarray(X), CUDA, lambda array: array.data.ptr


def medians_ms(*calls: Callable[[], object]) -> list[float]:
    """The calls take turns, so that a drift in the machine's speed reaches them all."""
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(ROUNDS):
        for call, samples in zip(calls, times, strict=True):
            start = time.perf_counter()
            call()
            samples.append(time.perf_counter() - start)
    return [1e3 * statistics.median(samples) for samples in times]


def measure(
    library: ctypes.CDLL, X: Any, memory: int, address: Callable[[Any], int]
) -> dict[str, list[float]]:
    model = keymeans.KMeans(K, random_state=0, tol=TOL, refine=False)
    options = Options()
    library.km_options_init(ctypes.byref(options), ctypes.c_size_t(ctypes.sizeof(options)))
    options.tol, options.refine = TOL, False
    outputs = model.fit(X).cluster_centers_, model.labels_
    centers, labels = (ctypes.c_void_p(address(array)) for array in outputs)
    points = ctypes.byref(Points(ctypes.sizeof(Points), address(X), N, D, 0, None, FLOAT32, memory))
    context, k = ctypes.c_void_p(library.km_context_create()), ctypes.c_int64(K)

    def fit() -> int:
        return library.km_fit(context, points, k, ctypes.byref(options), centers, labels)

    def predict() -> int:
        return library.km_predict(context, points, centers, k, None, labels, None)

    if fit() or predict() or not (outputs[1] == model.fit(X).labels_).all():
        raise SystemExit("the C API failed, or disagrees with Python")
    times = {
        "fit": medians_ms(fit, lambda: model.fit(X)),
        "predict": medians_ms(predict, lambda: model.predict(X)),
    }
    library.km_context_destroy(context)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("library", type=Path)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    library = ctypes.CDLL(str(arguments.library.resolve()))
    library.km_context_create.restype = ctypes.c_void_p

    lines = ["| points | call | C API, ms | Python, ms | difference |", "| --- " * 5 + "|"]
    for kind, X, memory, address in inputs():
        for call, (c, python) in measure(library, X, memory, address).items():
            lines.append(f"| {kind} | `{call}` | {c:.3f} | {python:.3f} | {python - c:.3f} |")
    table = "\n".join(lines) + "\n"
    arguments.folder.mkdir(parents=True, exist_ok=True)
    (arguments.folder / "python-overhead.md").write_text(table)
    print(table, end="")


if __name__ == "__main__":
    main()
