"""An installed keymeans in one process with scikit-learn, and with PyTorch and FAISS if they are
there, in every order of import. Each has OpenMP of its own, and PyTorch a CUDA runtime too."""

import importlib
import importlib.util
import itertools
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor


def use_keymeans(keymeans, X):
    expected = keymeans.KMeans(4, init=X[:4], engine="seq").fit(X)
    inputs = [X]
    if "torch" in sys.modules and sys.modules["torch"].cuda.is_available():
        inputs.append(sys.modules["torch"].as_tensor(X, device="cuda"))
    for points, engine in itertools.product(inputs, ["fused", "thrust"]):
        model = keymeans.KMeans(4, init=X[:4], engine=engine).fit(points)
        assert model.inertia_ == expected.inertia_
    return expected.inertia_


def use_sklearn(cluster, X):
    return cluster.KMeans(4, init=X[:4], n_init=1).fit(X).inertia_


def use_faiss(faiss, X):
    model = faiss.Kmeans(X.shape[1], 4, niter=3, max_points_per_centroid=len(X))
    return model.train(X, init_centroids=X[:4])


def use_torch(torch, X):
    groups = torch.as_tensor(X, device="cuda" if torch.cuda.is_available() else "cpu")
    groups = groups.view(-1, 4, X.shape[1])
    return ((groups - groups.mean(0)) ** 2).sum().item()


USES = {
    "keymeans": use_keymeans,
    "sklearn.cluster": use_sklearn,
    "faiss": use_faiss,
    "torch": use_torch,
}


def run_in_order(names):
    modules = {name: importlib.import_module(name) for name in names}
    import numpy as np

    noise = np.random.default_rng(0).normal(size=(5000, 4, 16))
    X = (noise + 10 * np.arange(4)[:, None]).reshape(-1, 16).astype("float32")
    for name in names * 2:
        inertia = USES[name](modules[name], X)
        assert abs(inertia / (noise**2).sum() - 1) < 0.01, (name, inertia)


def run_every_order():
    names = [name for name in USES if importlib.util.find_spec(name.partition(".")[0])]
    assert "keymeans" in names
    commands = [[sys.executable, __file__, *order] for order in itertools.permutations(names)]
    env = {"OMP_NUM_THREADS": "2", **os.environ}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda line: subprocess.check_call(line, env=env, timeout=300), commands))
    print(f"{', '.join(names)} work together in all {len(commands)} orders")


if __name__ == "__main__":
    run_in_order(sys.argv[1:]) if sys.argv[1:] else run_every_order()
