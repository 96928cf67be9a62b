"""How good a fit with no options is, and how long it takes, as Markdown tables.

    PYTHONPATH=build/python python3 bench/quality.py sets "$KEYMEANS_TEST_DATA/data"
    PYTHONPATH=build/python python3 bench/quality.py limit

`sets` gives the mean error above each public set's reference, and the mean time, beside
scikit-learn's ten restarts. `limit` takes the largest shapes that are refined by default, where
that costs most, beside scikit-learn's default.
"""

import argparse
import bisect
import itertools
import statistics
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import sklearn.cluster

from keymeans import KMeans

SEEDS = 30


class Known(NamedTuple):
    k: int
    error: float
    columns: range = range(2)
    separator: str | None = ","
    header_lines: int = 0

    def read(self, path: Path) -> np.ndarray:
        """The complete rows."""
        table = np.genfromtxt(
            path, delimiter=self.separator, skip_header=self.header_lines, usecols=self.columns
        )
        return table[~np.isnan(table).any(axis=1)]


SETS = {
    # The least error known.
    "iris.csv": Known(3, 78.8514414261, range(4), ",", 1),
    "penguins.csv": Known(3, 29178323.56, range(2, 6), ",", 1),
    "winequality-red.csv": Known(3, 395284.80, range(11), ";", 1),
    "tsplib1060.txt": Known(10, 1.754840e9, range(2), None, 1),
    # The mean error that B. Fritzke published for breathing k-means.
    "gmd5x5.csv": Known(50, 6.149),
    "randangles.csv": Known(60, 3.272),
    "sq6x6-2x2.csv": Known(144, 2.041),
    "uniform.csv": Known(100, 1.206),
}


def measure(model: Any, X: np.ndarray, reference: float, seeds: int = SEEDS) -> tuple[float, float]:
    """The mean error's share above the reference, and the mean milliseconds of a fit."""
    start = time.perf_counter()
    errors = [model.set_params(random_state=seed).fit(X).inertia_ for seed in range(seeds)]
    return statistics.fmean(errors) / reference - 1, 1e3 * (time.perf_counter() - start) / seeds


def compare(models: list[Any], X: np.ndarray, reference: float, seeds: int) -> Iterator[str]:
    for model in models:
        model.fit(X)  # the first fit starts threads
        excess, milliseconds = measure(model, X, reference, seeds)
        yield f"{excess:+.3%} | {milliseconds:.1f}"


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*names: str) -> None:
    print_row(*names)
    print_row(*["---"] * len(names))


def public_sets(folder: Path, seeds: int) -> None:
    print_header("set", "k", "keymeans", "ms", "scikit-learn, 10 restarts", "ms")
    for name, known in SETS.items():
        models = [KMeans(known.k), sklearn.cluster.KMeans(known.k, n_init=10)]
        print_row(name, known.k, *compare(models, known.read(folder / name), known.error, seeds))


def most_rows_refined(d: int, k: int) -> int:
    """Asks the library, on k distinct rows repeated, which it fits at once."""
    distinct = np.random.default_rng(0).normal(size=(k, d))

    def is_plain(n: int) -> bool:
        return not KMeans(k).fit(np.resize(distinct, (n, d))).refined_

    beyond = next(k << power for power in itertools.count() if is_plain(k << power))
    return bisect.bisect_left(range(beyond), True, lo=beyond // 2, key=is_plain) - 1


def at_the_limit(seeds: int) -> None:
    """The errors are shares above that of one unrefined fit."""
    print_header("points", "n", "d", "k", "keymeans", "ms", "unrefined", "ms", "scikit-learn", "ms")
    random = np.random.default_rng(0)
    for d, k in itertools.product((2, 100), (8, 100)):
        n = most_rows_refined(d, k)
        noise = random.normal(size=(n, d))
        blobs = noise + random.uniform(-10, 10, (k, d))[random.integers(k, size=n)]
        for kind, X in (("noise", noise), ("blobs", blobs)):
            models = [KMeans(k), KMeans(k, refine=False), sklearn.cluster.KMeans(k)]
            reference = KMeans(k, refine=False, random_state=0).fit(X).inertia_
            print_row(kind, n, d, k, *compare(models, X, reference, seeds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    tables = parser.add_subparsers(dest="table", required=True)
    sets = tables.add_parser("sets")
    sets.add_argument("folder", type=Path)
    sets.add_argument("--seeds", type=int, default=SEEDS)
    tables.add_parser("limit").add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    if arguments.table == "sets":
        public_sets(arguments.folder, arguments.seeds)
    else:
        at_the_limit(arguments.seeds)


if __name__ == "__main__":
    main()
