"""Lessons 7 and 8 on the lab's files."""

import subprocess
import sys

import numpy
import pytest
from running import LESSONS, ROOT, SYSTEMS, output, run

SAMPLES = [(2048, 16, 18), (16384, 24, 15), (65536, 32, 14)]  # n, d and the iterations


@pytest.fixture(scope="module")
def samples(bin_dir):
    folder = bin_dir.parent / "samples"
    subprocess.run([sys.executable, ROOT / "inputs/make_samples.py", folder], check=True)
    return folder


@pytest.fixture
def file_of(tmp_path):
    def write(text):
        (tmp_path / "points.txt").write_bytes(text.encode())
        return tmp_path / "points.txt"

    return write


@pytest.mark.data
@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize("n, d, iterations", SAMPLES)
def test_the_courses_centroids(bin_dir, data_dir, samples, system, n, d, iterations):
    name = f"random-n{n}-d{d}-c16"
    printed = output(bin_dir / f"lesson7-{system}", samples / f"{name}.txt", 16, d, 8675309)
    first, *centroids = printed.splitlines()
    assert first == f"{iterations} iterations"
    answer = numpy.loadtxt(data_dir / f"lab/{name}-answer.txt")
    numpy.testing.assert_allclose(numpy.loadtxt(centroids), answer, rtol=0, atol=1e-4)


def test_the_bridge_is_one_short_file_of_stock_thrust():
    source = (LESSONS / "7_lab.cu").read_text()
    assert len(source.splitlines()) <= 150
    assert '#include "' not in source


# The seed 1 starts from rows 2, 2 and 1, from 0. Cluster 1 loses the tie, and is empty at first.
FOUR = "4\n1 0 1\n2 2 1\n3 1e1 5\n4 12 5\n"


@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize("text", [FOUR, FOUR.strip(), FOUR.replace("\n", " \r\n") + "\r\n"])
def test_an_empty_cluster_keeps_its_centroid(bin_dir, file_of, system, text):
    arguments = [file_of(text), 3, 2, 1]
    assert output(bin_dir / f"lesson7-{system}", *arguments).splitlines()[1:] == [
        "0 12.000000 5.000000",
        "1 10.000000 5.000000",
        "2 1.000000 1.000000",
    ]
    lesson8 = [bin_dir / "solutions-cpu", 8] if system == "cpu" else [bin_dir / "lesson8-gpu"]
    assert "differ            0\n" in output(*lesson8, *arguments)


@pytest.mark.parametrize(
    "text, d, message",
    [
        (FOUR, 1, "row 1 does not have 1 coordinates"),
        (FOUR, 3, "row 1 does not have 3 coordinates"),
        (FOUR.replace("1e1", "nan"), 2, "row 3 does not"),
        (FOUR.replace("12 5", "12 5x"), 2, "row 4 does not"),
        (FOUR + "5 1 1\n", 2, "promises 4 rows, and there are 5"),
        ("5" + FOUR[1:], 2, "promises 5 rows, and there are 4"),
        ("", 2, "line 1 is not a count"),
        ("-4" + FOUR[1:], 2, "line 1 is not a count"),
        (FOUR, 0, "usage"),
    ],
)
@pytest.mark.parametrize("number", [7, 8])
def test_bad_input_is_named(bin_dir, file_of, number, text, d, message):
    done = run(bin_dir / "solutions-cpu", number, file_of(text), 3, d, 1)
    assert done.returncode != 0 and not done.stdout
    assert message in done.stderr
