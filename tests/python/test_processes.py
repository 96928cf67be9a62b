"""Threads, signals, forks, and other libraries in the process."""

import importlib.util
import os
import signal
import subprocess
import sys
import textwrap
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from problems import assert_same_fit, blobs

import keymeans
from keymeans import KMeans

X = blobs(20000, 16)
on_both_devices = pytest.mark.parametrize(
    "device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]
)


def run_python(*parts):
    code = "\n".join(map(textwrap.dedent, parts))
    environment = {**os.environ, "OMP_NUM_THREADS": "2"}
    result = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True, timeout=100
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


@on_both_devices
def test_threads_fit_at_once(device):
    def fit(seed):
        model = KMeans(10, random_state=seed, max_iter=10, device=device).fit(X)
        keymeans.release_memory()
        return model

    with ThreadPoolExecutor(4) as pool:
        for seed, model in enumerate(list(pool.map(fit, range(8)))):
            assert_same_fit(model, fit(seed))


def seconds_to_hear_ctrl_c(work):
    # The timer's thread can only send the signal if the call has released the GIL.
    delay = 0.3
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT))
    start = time.monotonic()
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            work()
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, previous)
    return time.monotonic() - start - delay


@on_both_devices
def test_ctrl_c_stops_a_fit_and_the_next_one_works(device):
    expected = KMeans(3, random_state=0, device=device).fit(X)
    assert seconds_to_hear_ctrl_c(lambda: KMeans(50, n_init=10**9, device=device).fit(X)) < 1
    assert_same_fit(KMeans(3, random_state=0, device=device).fit(X), expected)


@pytest.mark.parametrize("engine", ["fused", "seq"])
@pytest.mark.parametrize("call", ["predict", "kneighbors", "fit", "seeding", "batch"])
def test_ctrl_c_is_heard_inside_a_long_pass(call, engine):
    points = np.random.default_rng(0).random((400_000, 32), np.float32)
    k, where = 50_000, {"engine": engine, "device": "cpu", "n_threads": 2}
    model = KMeans(k, init=points[:k], **where)
    model.cluster_centers_ = points[:k]
    batch = keymeans.BatchedKMeans(k, init="random", **where)
    work = {
        "seeding": KMeans(k, **where).fit,
        "batch": lambda x: batch.fit(x.reshape(2, -1, 32)),
    }.get(call) or getattr(model, call)
    assert seconds_to_hear_ctrl_c(lambda: work(points)) < 1


@pytest.mark.parametrize(("engine", "n"), [("fused", 4_000_000), ("thrust", 200_000)])
def test_more_threads_than_can_be_had(engine, n):
    code = f"""
        import resource, numpy as np, keymeans
        X = np.random.default_rng(0).random(({n}, 4), np.float32)
        def fit(threads):
            where = dict(device="cpu", engine={engine!r}, n_threads=threads)
            return keymeans.KMeans(2, init=X[:2], max_iter=1, **where).fit(X).inertia_
        resource.setrlimit(resource.RLIMIT_AS, (8 << 30, 8 << 30))
        try:
            assert fit(4096) == fit(2)
        except MemoryError:
            pass
    """
    skip_unless_built(engine)
    run_python(code)


def skip_unless_built(engine):
    try:
        KMeans(1, engine=engine, device="cpu").fit(X[:1])
    except ValueError as error:
        pytest.skip(str(error))


def test_a_fit_may_start_during_another(monkeypatch):
    def fit(k, **parameters):
        return KMeans(k, random_state=0, max_iter=3, **parameters).fit(X)

    inner = []
    monkeypatch.setattr("builtins.print", lambda *_, **__: inner.append(fit(2)))
    assert_same_fit(fit(5, verbose=1), fit(5))
    assert len(inner) > 1
    assert_same_fit(inner[0], fit(2))


FIT = """
    import numpy as np, keymeans
    X = np.random.default_rng(0).normal(size=(50000, 16))
    def fit(device="auto"):
        return keymeans.KMeans(32, random_state=0, max_iter=5, device=device).fit(X).inertia_
"""
FIT_IN_A_CHILD = """
    import os, signal, sys
    if os.fork() == 0:
        signal.alarm(30)
        print(fit())
        sys.exit()
    assert os.wait()[1] == 0
    print(fit())
"""


@on_both_devices
def test_a_forked_child_fits_after_its_parent(device):
    inertias = run_python(FIT, f"print(fit({device!r}), flush=True)", FIT_IN_A_CHILD).split()
    assert inertias == inertias[:1] * 3


@pytest.mark.parametrize("engine", ["fused", "thrust"])
def test_a_child_imports_after_its_parent_used_openmp(engine):
    # The child inherits the parent's pool of OpenMP threads, but not the threads.
    code = f"""
        import ctypes, os, signal, numpy as np, sklearn.cluster
        X = np.random.default_rng(0).normal(size=(50000, 16))
        sklearn.cluster.KMeans(2, max_iter=1).fit(X)
        ctypes.CDLL("libgomp.so.1").GOMP_parallel(ctypes.CDLL(None).getpid, None, 2, 0)
        child = os.fork()
        status = os.wait()[1] if child else signal.alarm(30)
        assert status == 0
        import keymeans
        where = dict(device="cpu", engine={engine!r}, n_threads=2)
        print(keymeans.KMeans(32, random_state=0, max_iter=2, **where).fit(X).inertia_)
    """
    skip_unless_built(engine)
    in_child, in_parent = run_python(code).split()
    assert in_child == in_parent


@on_both_devices
@pytest.mark.parametrize("order", ["torch, keymeans", "keymeans, torch"])
def test_beside_pytorch(order, device):
    if importlib.util.find_spec("torch") is None:
        pytest.skip("PyTorch is not installed")
    code = f"""
        first = fit({device!r})
        ones = torch.ones(500, 500, device={device!r})
        assert (ones @ ones).mean() == 500
        print(first, fit({device!r}), fit("cpu"))
    """
    inertias = run_python(f"import {order}", FIT, code).split()
    assert inertias == inertias[:1] * 3
