"""A default fit of a TF-IDF matrix with k = 100, against scikit-learn's on the same cores.

The documents are the distinct lines of prose in this Python's library and packages, and the terms
their words and pairs of words. "10 x terms" spreads the same stored values over ten times the
columns. Memory is what a fit adds to the peak of a fresh process.
"""

import argparse
import multiprocessing
import re
import sysconfig
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import cluster
from sklearn.feature_extraction.text import TfidfVectorizer

import keymeans

PROSE = re.compile(r"[A-Za-z][a-z]+(?:,? [A-Za-z][a-z']*){4,}")
LINES, TERMS, K = 200_000, 50_000, 100


def prose(folders: list[Path]) -> Any:
    lines: set[str] = set()
    for folder in folders:
        for path in sorted(folder.rglob("*")):
            if path.suffix in (".py", ".pyi", ".pyx", ".h", ".rst", ".txt") and path.is_file():
                lines.update(PROSE.findall(path.read_text(errors="ignore")))
            if len(lines) >= LINES:
                return np.random.default_rng(0).permutation(np.array(sorted(lines), object))
    raise SystemExit(f"found {len(lines)} lines of {LINES}: name more folders with --text")


def load(path: Path, wider: int) -> Any:
    X = sparse.load_npz(path)
    if wider == 1:
        return X
    return sparse.csr_matrix((X.data, X.indices * wider, X.indptr), (X.shape[0], wider * TERMS))


def peak_megabytes() -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def fit(path: Path, wider: int, device: str | None, seeds: int) -> tuple[float, float, float]:
    """The median time, the mean inertia and the memory. scikit-learn's when `device` is None."""
    X = load(path, wider)
    if device == "cuda":
        keymeans.KMeans(2, device=device, refine=False).fit(X[:100])  # starts CUDA
    before, times, inertias = peak_megabytes(), [], []
    for seed in range(seeds):
        model = keymeans.KMeans(K, device=device) if device else cluster.KMeans(K)
        began = time.perf_counter()
        inertias.append(model.set_params(random_state=seed).fit(X).inertia_)
        times.append(time.perf_counter() - began)
    return float(np.median(times)), float(np.mean(inertias)), peak_megabytes() - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the matrix is kept")
    parser.add_argument("--text", type=Path, nargs="*", default=[], help="more folders of prose")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--alone", action="store_true", help="leave scikit-learn out")
    arguments = parser.parse_args()
    path = arguments.folder / "tfidf.npz"
    if not path.exists():
        folders = [Path(sysconfig.get_path(name)) for name in ("purelib", "stdlib")]
        vectorizer = TfidfVectorizer(ngram_range=(1, 2), max_features=TERMS)
        path.parent.mkdir(parents=True, exist_ok=True)
        sparse.save_npz(path, vectorizer.fit_transform(prose(folders + arguments.text)))

    X = load(path, 1)
    size = (X.data.nbytes + X.indices.nbytes + X.indptr.nbytes) / 2**20
    print(f"{X.shape[0]:,} rows, {X.shape[1]:,} terms, {X.nnz:,} stored values, {size:.0f} MB\n")
    print("| fit | seconds | inertia | MB added |\n| --- | --- | --- | --- |")
    runs: list[tuple[str, int, str | None]] = [
        ("keymeans", 1, "cpu"),
        ("keymeans, 10 x terms", 10, "cpu"),
    ]
    if keymeans.gpu_count():
        runs += [("keymeans, GPU", 1, "cuda")]
    if not arguments.alone:
        runs += [("scikit-learn", 1, None)]
    for name, wider, device in runs:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            seconds, inertia, added = fresh.submit(
                fit, path, wider, device, arguments.seeds
            ).result()
        print(f"| {name} | {seconds:.2f} | {inertia:,.0f} | {added:.0f} |", flush=True)


if __name__ == "__main__":
    main()
