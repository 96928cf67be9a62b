"""Error against time on real vectors, beside the peers that are installed.

    python3 bench/codebook.py RESULTS.json FOLDER [--device cpu] [--tasks sift-k1024 ...]

FOLDER has each task's .npy file, whose last 50,000 rows are held out. RESULTS.json gains the tasks
that ran, and bench/codebook_report.py turns it into the tables and the chart of docs/codebooks.md.
"""

import argparse
import ctypes
import json
import platform
import re
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import capi
import codebook_peers
import numpy as np
from report import write_whole

Row = dict[str, Any]
Trainer = Callable[[int], Any]  # from a seed to the centroids

HELD_OUT, CPU_ROWS, SEEDS = 50_000, 300_000, 3
EFFORTS = (0.125, 0.25, 0.5, 2, 3)
TASKS = {
    "cuda": ["sift-k1024", "sift-k16384", "sentences-k4096", "tokens-k16384", "sift8m-k65536"],
    "cpu": ["sift-k1024", "sentences-k2048", "tokens-k2048"],
}


class Codebook:
    """A task's rows, as NumPy arrays or as PyTorch tensors on the GPU."""

    def __init__(self, library: capi.Library, file: Path, k: int, on_gpu: bool) -> None:
        self.library, self.k, self.on_gpu = library, k, on_gpu
        rows = np.load(file)
        self.rows = self.placed(rows[: -HELD_OUT if on_gpu else CPU_ROWS])
        self.held_out = self.placed(rows[-HELD_OUT:])
        self.centroids = self.placed(np.empty((k, rows.shape[1]), np.float32))
        self.labels = self.placed(np.empty(len(self.rows), np.int32))
        self.device = capi.ON_GPU if on_gpu else capi.ON_CPU

    def placed(self, array: Any) -> Any:
        if not self.on_gpu:
            return np.ascontiguousarray(array)
        import torch

        return torch.as_tensor(array, device="cuda").contiguous()

    def wait(self) -> None:
        if self.on_gpu:
            import torch

            torch.cuda.synchronize()

    def address(self, array: Any) -> int:
        return int(array.data_ptr() if self.on_gpu else array.ctypes.data)

    def describe(self, rows: Any) -> capi.Points:
        return capi.Points(
            ctypes.sizeof(capi.Points),
            self.address(rows),
            *rows.shape,
            type=capi.TYPES[str(rows.dtype).removeprefix("torch.")],
            memory=capi.CUDA if self.on_gpu else capi.HOST,
        )

    def fit(self, seed: int, **settings: Any) -> Any:
        options = self.library.options(seed=seed, device=self.device, **settings)
        labels = None if options.centroids_only else self.address(self.labels)
        outputs = self.address(self.centroids), labels
        self.library.call("km_fit", self.describe(self.rows), self.k, options, *outputs)
        return self.centroids

    def errors(self, centroids: Any) -> list[float]:
        """Exact, on the fitted rows and on the others, whoever made the centroids."""
        given = self.placed(centroids.float() if self.on_gpu else centroids.astype(np.float32))
        self.wait()
        arguments = self.address(given), self.k, self.library.options(device=self.device), 0, 0
        return [
            self.library.call("km_predict", self.describe(rows), *arguments).inertia / len(rows)
            for rows in (self.rows, self.held_out)
        ]

    def measure(self, train: Trainer) -> Row:
        """The median time and the mean errors. One seed serves a trainer that takes seconds."""
        if self.on_gpu:
            train(SEEDS)  # compiles and allocates
        times: list[float] = []
        errors = []
        while len(times) < SEEDS and not (times and times[0] > 2):
            self.wait()
            began = time.perf_counter()
            centroids = train(len(times))
            self.wait()
            times.append(time.perf_counter() - began)
            errors.append(self.errors(centroids))
        means = np.mean(errors, axis=0).tolist()
        return {"ms": 1e3 * statistics.median(times), "errors": means, "seeds": len(times)}

    def trainers(self, peers: list[str] | None) -> Iterator[tuple[str, str, Trainer]]:
        """The first is the one that errors are compared with."""
        lloyd = partial(self.fit, init=capi.RANDOM, max_iter=25, tol=0)
        yield "keymeans, Lloyd", "25 iterations", lloyd
        yield "keymeans", "default", self.fit
        for effort in EFFORTS:
            yield "keymeans", f"effort {effort}", partial(self.fit, effort=effort)
        yield "keymeans, no labels", "default", partial(self.fit, centroids_only=1)
        for name, settings in codebook_peers.installed(self.on_gpu).items():
            if peers is None or name in peers:
                for setting, train in settings(self.rows, self.k).items():
                    yield name, setting, train


def machine(on_gpu: bool) -> str:
    if on_gpu:
        import torch

        return str(torch.cuda.get_device_name())
    info = Path("/proc/cpuinfo").read_text()
    names = re.findall(r"model name\s*: (.*)", info)
    return f"{len(names)} cores of an {names[0]}" if names else platform.machine()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("results", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--device", choices=TASKS, default="cuda")
    parser.add_argument("--tasks", nargs="+", help="each a file's name, -k and a number")
    parser.add_argument("--peers", nargs="*", help="only these, by their names in the tables")
    parser.add_argument("--library", type=Path, default=Path("build/lib/libkeymeans.so"))
    given = parser.parse_args()
    library, on_gpu = capi.Library(given.library), given.device == "cuda"

    results = json.loads(given.results.read_text()) if given.results.exists() else {}
    for task in given.tasks or TASKS[given.device]:
        name, k = task.rsplit("-k", 1)
        codebook = Codebook(library, given.folder / f"{name}.npy", int(k), on_gpu)
        rows: list[Row] = []
        results.setdefault(given.device, {})[task] = {
            "machine": machine(on_gpu),
            "shape": list(codebook.rows.shape),
            "versions": codebook_peers.versions(),
            "rows": rows,
        }
        for trainer, setting, train in codebook.trainers(given.peers):
            rows.append({"trainer": trainer, "setting": setting} | codebook.measure(train))
            print(task, json.dumps(rows[-1]), flush=True)
            write_whole(given.results, json.dumps(results, indent=1) + "\n")
        library.trim()


if __name__ == "__main__":
    main()
