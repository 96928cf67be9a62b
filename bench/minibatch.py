"""MiniBatchKMeans beside scikit-learn's, both with default options, as a Markdown table.

    PYTHONPATH=build/python python3 bench/minibatch.py sift.npy -k 1024

The last rows are held out. Both fits label all the others. scikit-learn gets float32, its fastest
type, and that copy is not timed. Errors are mean squared distances, and figures are means over the
seeds.
"""

import argparse
import os
import time
from typing import Any

import numpy as np
import sklearn.cluster

import keymeans


def measure(model: Any, points: Any, held_out: Any) -> list[float]:
    wall, cpu = time.perf_counter(), time.process_time()
    model.fit(points)
    times = [time.perf_counter() - wall, time.process_time() - cpu]
    judge = keymeans.KMeans()  # exact errors, whoever fitted
    judge.cluster_centers_, judge.n_features_in_ = model.cluster_centers_, points.shape[1]
    return [
        *times,
        model.n_steps_,
        *(-judge.score(rows) / len(rows) for rows in (points, held_out)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("points", help="a .npy file")
    parser.add_argument("-k", type=int, default=1024)
    parser.add_argument("--held-out", type=int, default=50_000)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--device", default="cpu", help="ours")
    given = parser.parse_args()
    points, held_out = np.split(np.load(given.points), [-given.held_out])

    cores = len(os.sched_getaffinity(0))
    print(f"{points.shape[0]} x {points.shape[1]} {points.dtype}, k = {given.k}, {cores} cores\n")
    print("| library | s | CPU s | steps | error | held-out error |\n" + "| --- " * 6 + "|")
    means = []
    for name, kind, rows, options in (
        ("keymeans", keymeans.MiniBatchKMeans, points, {"device": given.device}),
        ("scikit-learn", sklearn.cluster.MiniBatchKMeans, points.astype(np.float32), {}),
    ):
        kind(2, **options).fit(rows[:2000])  # starts the threads, or the GPU
        models = (kind(given.k, random_state=seed, **options) for seed in range(given.seeds))
        means.append(np.mean([measure(model, rows, held_out) for model in models], axis=0))
        print("| {} | {:.3f} | {:.2f} | {:.0f} | {:.6g} | {:.6g} |".format(name, *means[-1]))
    ratios = means[0] / means[1]
    print(f"\n{1 / ratios[0]:.1f} times as fast, at {ratios[3]:.4f} and {ratios[4]:.4f} the errors")


if __name__ == "__main__":
    main()
