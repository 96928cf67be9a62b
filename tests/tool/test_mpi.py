"""keymeans-mpi against keymeans, and what happens when a rank fails."""

import os
import re
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import (  # noqa: F401
    Tool,
    blobs,
    csv,
    customers,
    fvecs,
    has_mapped,
    tool_fixture,
    wait_until,
)

# What lets Open MPI run as root, on few cores, in a container. Other MPIs ignore it.
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
}
OUTPUTS = {"--labels": "labels.npy", "--output": "out.csv", "--model": "m", "--plot": "p.svg"}


@pytest.fixture
def mpi(bin_dir, tmp_path, monkeypatch):
    for name, value in OPEN_MPI.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")  # MPI keeps memory to the end

    def on(ranks, program="keymeans-mpi"):
        return Tool(["mpirun", "-n", ranks, bin_dir / program], tmp_path)

    return on


def everything(runner, *arguments):
    summary = runner.run("fit --json", *arguments, *OUTPUTS.items())
    files = [runner.read(name) for name in OUTPUTS.values()]
    for name in OUTPUTS.values():
        (runner.folder / name).unlink()
    return summary, files


@pytest.mark.parametrize(
    "options",
    [
        "t.npy -k 6 --weights 4 --n-init 2",
        "t.fvecs -k 6 --init random --standardize",
        "t.npy -k 6 --init scalable --weights 4",
        "t.npy --columns 1-3 --init far.csv",
        "holes.csv -k 4 --drop-missing --metric cosine --sample 100 --refine",
        "three.npy -k 2",
    ],
)
def test_the_same_bytes_on_any_ranks_and_in_any_memory(tool, mpi, options):
    points = np.column_stack([blobs(3001, 3, 6), np.arange(3001) % 4 / 2])
    tool.write("t.npy", points)
    tool.write("t.fvecs", fvecs(points))
    tool.write("three.npy", points[:3])  # two of five ranks get no rows
    tool.write("far.csv", csv([[0.5, 0, 0], [1e6, 0, 0], [2e6, 0, 0], [5, 5, 5]]))  # empty clusters
    points[:700, 1] = points[2000, 0] = np.nan  # one of five ranks keeps none
    tool.write("holes.csv", csv(points, "a,b,c,d"))
    expected = everything(tool, options)
    for limit in ("32K", "64K", "1M"):
        assert everything(tool, options, "--device cpu --memory-limit", limit) == expected, limit
    for ranks in (1, 2, 3, 5):
        assert everything(mpi(ranks), options) == expected, ranks


@pytest.mark.gpu
def test_ranks_on_a_gpu(tool, mpi):
    tool.write("t.npy", blobs(20000, 8, 6))
    ranks = mpi(3)
    on_gpu = everything(ranks, "t.npy -k 6 --device cuda --verbose")
    assert "device cuda:0" in ranks.notes and on_gpu == everything(tool, "t.npy -k 6 --engine seq")


def test_predict_and_sweep(tool, mpi):
    tool.write("t.npy", blobs(2500, 3, 4))
    tool.run("fit t.npy -k 4 --standardize --model m")
    for command in ("predict t.npy --model m --labels -", "sweep t.npy -k 2..4"):
        assert mpi(3).run(command) == tool.run(command)


def test_profiles_reports_and_pictures(tool, mpi):
    table = customers(60000)  # more than a profile or an excerpt takes
    tool.write("a.csv", table[:900].to_csv(index=False))
    tool.write("b.csv", table[900:].to_csv(index=False))
    commands = {
        "fit a.csv b.csv -k 2..3 --drop-missing --model m --report out.html": "out.html",
        "predict a.csv --model m --drop-missing --distances -o out.csv": "out.csv",
    }
    if b"Pictures: PNG" in tool.run("info"):
        pixels = np.random.default_rng(0).integers(4, size=(9, 11, 4), dtype=np.uint8) * 85
        pytest.importorskip("PIL.Image").fromarray(pixels).save(tool.folder / "in.png")
        commands["fit in.png -k 4 -o out.png"] = "out.png"
    for command, name in commands.items():
        assert (mpi(3).run(command), tool.read(name)) == (tool.run(command), tool.read(name))


def messages(runner):
    return [line for line in runner.notes.splitlines() if line.startswith("keymeans-mpi:")]


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        ("t.npy", 1, "t.npy, row 90, column 2: inf"),
        ("t.npy --standardize", 1, "t.npy, row 90, column 2: inf"),
        ("t.npy --weights 2", 1, "t.npy, row 90, column 2: a weight"),
        ("t.fvecs", 1, "t.fvecs, row 51: a vector of length 7"),
        ("t.npy --plot no/p.svg", 1, "cannot write no/p.svg"),
        ("t.npy --nope", 2, "--nope"),
    ],
)
def test_what_one_rank_sees_ends_the_job_with_one_message(mpi, arguments, code, cause):
    ranks = mpi(3)
    points = np.random.default_rng(0).random((100, 2))
    vectors = bytearray(fvecs(points))
    vectors[50 * 12] = 7
    points[89, 1] = np.inf
    ranks.write("t.npy", points)
    ranks.write("t.fvecs", vectors)
    ranks.error("fit -k 2 --labels out", arguments, code=code)
    assert len(messages(ranks)) == 1 and cause in messages(ranks)[0]
    assert ranks.files() == ["t.fvecs", "t.npy"]


def ranks_at_work(launcher, count):
    """The launcher's children, once all have mapped the table."""

    def children():
        lists = Path(f"/proc/{launcher.pid}/task").glob("*/children")
        pids = [int(pid) for path in lists for pid in path.read_text().split()]
        return len(pids) == count and all(has_mapped(pid, "t.npy") for pid in pids) and sorted(pids)

    return wait_until(children)


@pytest.mark.parametrize("victim", [0, 2])
def test_a_killed_rank_ends_the_job(mpi, victim):
    ranks = mpi(3)
    ranks.write("t.npy", blobs(3000, 4, 9))
    with ranks.start(
        "fit t.npy -k 9 --n-init 1e6 --labels out", stderr=subprocess.PIPE
    ) as launcher:
        try:
            pids = ranks_at_work(launcher, 3)
            os.kill(pids[victim], signal.SIGKILL)
            launcher.communicate(timeout=30)
        finally:
            launcher.terminate()
    assert launcher.returncode != 0 and ranks.files() == ["t.npy"]
    wait_until(lambda: not any(has_mapped(pid, "t.npy") for pid in pids))


def test_a_ranks_memory_falls_with_their_number(tool, mpi):
    def peak(ranks, rows):
        tool.run("generate t.npy -d 16 -n", rows)
        runner = mpi(ranks)
        runner.run("fit t.npy -k 4 --max-iter 1 --device cpu --labels l.npy --verbose")
        return float(re.search(r"peak MiB (\S+)", runner.notes)[1])

    # Less what a rank holds whatever its share, which includes the sample that all gather.
    alone, quarter = (peak(ranks, 1_020_000) - peak(ranks, 20_000) for ranks in (1, 4))
    assert alone > 120 and quarter < 0.3 * alone


def test_ranks_share_only_the_cores_that_they_may_use(mpi, bin_dir, tmp_path, monkeypatch):
    cores = sorted(os.sched_getaffinity(0))[:2]
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    np.save(tmp_path / "t.npy", blobs(100, 3, 4))

    def threads(ranks, allowed):
        pinned = ["taskset", "-c", ",".join(map(str, allowed)), bin_dir / "keymeans-mpi"]
        runner = Tool(["mpirun", "-n", ranks, *pinned], tmp_path)
        runner.run("fit t.npy -k 4 --verbose")
        return int(re.search(r"threads (\d+)", runner.notes)[1])

    alone = int(
        re.search(rb"(\d+) hardware", Tool([bin_dir / "keymeans"], tmp_path).run("info"))[1]
    )
    assert threads(1, cores) == min(len(cores), alone)
    assert threads(2, cores) == 1


def test_the_manuals_commands(mpi, bin_dir, repo_dir, code_blocks, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{bin_dir}:{os.environ['PATH']}")
    [script] = code_blocks("docs/mpi.md", "sh")
    launchers = re.findall(r"`(mpirun .*?)`", (repo_dir / "docs/mpi.md").read_text())
    assert launchers
    script += "".join(f"{launcher} keymeans-mpi fit points.npy -k 2\n" for launcher in launchers)
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, check=True, timeout=120)
    assert len(np.load(tmp_path / "labels.npy")) == 1000


def test_the_manuals_program(mpi):
    assert sorted(mpi(3, "example-mpi").run().split()) == [b"1", b"101"]


def test_the_nearest_clusters_on_any_ranks(tool, mpi):
    points = blobs(100, 3, 4)
    points[[3, 70], 0] = np.nan
    tool.write("t.npy", points)
    tool.run("fit t.npy -k 4 --drop-missing --model m")
    predict = "predict t.npy --model m --drop-missing --nearest 3"
    assert mpi(3).run(predict) == tool.run(predict)


@pytest.mark.parametrize("cuts", [[400], [10, 20, 300, 590]])
def test_three_ranks_share_the_shards(tool, mpi, cuts):
    points = blobs(600, 3, 5)
    points[[0, 399, 400], 1] = np.nan
    names = tuple(f"{i}.csv" for i in range(len(cuts) + 1))
    for name, rows in zip(names, np.split(points, cuts), strict=True):
        tool.write(name, csv(rows, "a,b,c"))
    options = "-k 5 --drop-missing"
    assert everything(mpi(3), names, options) == everything(tool, names, options)
