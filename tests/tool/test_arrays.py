""".npy and .fvecs files."""

import re

import numpy as np
import pytest
from harness import blobs, fvecs, tool_fixture, vecs  # noqa: F401

GRID = np.array([[-7, 2, 3], [0, 100, -1], [4, 5, 6], [9, 0, 1]])


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    "kind", ["f2", "f4", "f8", ">f4", ">f8", "i1", ">i2", "i4", "i8", "u1", "?"]
)
def test_types_and_orders(tool, kind, order):
    array = GRID.astype(kind, order=order)
    assert tool.points(array, name="a.npy") == sorted(array.astype(float).tolist())
    narrow = kind[-2:] in ("f2", "f4", "i1", "u1")
    assert tool.json("fit a.npy -k 1")["type"] == ("float32" if narrow else "float64")


@pytest.mark.parametrize("descr", ["u1", "f8", "d", "int16"])
def test_a_type_without_a_byte_order(tool, descr):
    with open(tool.folder / "a.npy", "wb") as file:
        header = {"descr": descr, "fortran_order": False, "shape": (3,)}
        np.lib.format.write_array_header_1_0(file, header)
        file.write(np.array([1, 2, 6], descr).tobytes())
    assert np.load(tool.folder / "a.npy").tolist() == [1, 2, 6]
    assert tool.json("fit a.npy -k 1")["centroids"] == [[3]]


def test_every_finite_float16(tool):
    values = np.arange(2**16).astype(np.uint16).view(np.float16)
    row = values[np.isfinite(values)][None]
    assert tool.points(row, name="a.npy") == row.astype(float).tolist()


@pytest.mark.parametrize("kind", ["f2", "i1", "u1", "bvecs"])
@pytest.mark.parametrize("options", ["", "--standardize", "--columns 3,1 --drop-missing"])
def test_narrow_types_give_the_bytes_of_float32(tool, kind, options):
    points = (blobs(300, 3, 4) * 8 + (0 if kind == "i1" else 128)).astype(int)
    tool.write("wide.npy", points.astype("f4"))
    name = "a.bvecs" if kind == "bvecs" else "a.npy"
    tool.write(name, vecs(points, "u1") if kind == "bvecs" else points.astype(kind))

    def outputs(file):
        fitted = tool.run("fit -k 4 --json --model m -o o.csv", file, options)
        return fitted, tool.read("m"), tool.read("o.csv"), tool.run("predict --model m", file)

    assert outputs(name) == outputs("wide.npy")


def test_narrow_points_can_be_held_as_float64(tool):
    tool.write("a.npy", np.array([1, 2, 2], "u1"))
    assert tool.json("fit a.npy -k 1 --float64 --model m")["centroids"] == [[5 / 3]]
    assert tool.json("predict a.npy --model m")["type"] == "float64"


@pytest.mark.parametrize("options", ["", "--standardize"])
def test_narrow_points_are_not_copied(tool, options, monkeypatch):
    monkeypatch.setenv("ASAN_OPTIONS", "quarantine_size_mb=0")  # or freed memory would count
    # A process starts with the peak of the one that it was forked from, so a shell forks it.
    tool.launcher = ["sh", "-c", '"$@"; exit $?', "sh", *tool.launcher]

    def peak(rows):
        tool.write("a.npy", np.random.default_rng(0).integers(256, size=(rows, 512), dtype="u1"))
        tool.run("fit a.npy -k 2 --max-iter 1 --init random --device cpu --verbose", options)
        return float(re.search(r"peak MiB ([\d.]+)", tool.notes)[1])

    assert peak(48000) - peak(16000) < 2 * 16  # MiB more in the file; as float32 they are 64


def test_one_axis_and_later_versions(tool):
    with open(tool.folder / "a.npy", "wb") as file:
        np.lib.format.write_array(file, np.array([1.0, 2, 6]), version=(3, 0))
    assert tool.json("fit a.npy -k 1")["inertia"] == 14


@pytest.mark.parametrize(("columns", "picks"), [("2-3", [1, 2]), ("3,1", [2, 0])])
def test_columns(tool, columns, picks):
    expected = sorted(GRID[:, picks].tolist())
    assert tool.points(GRID * 1.0, "--columns", columns, name="a.npy") == expected
    assert tool.points(fvecs(GRID), "--columns", columns, name="a.fvecs") == expected


def test_standard_input(tool):
    tool.write("a.npy", GRID.astype("f4"))
    expected = tool.json("fit a.npy -k 2")
    assert tool.json("fit - -k 2", input=tool.read("a.npy")) == expected
    assert tool.json("fit - -k 2", input=fvecs(GRID)) == expected


def test_nan_and_infinity(tool):
    points = np.arange(200.0).reshape(100, 2)
    points[56, 1] = np.nan
    message = tool.refusal(points, name="a.npy")
    assert "row 57, column 2" in message and "--drop-missing" in message
    tool.run("fit a.npy -k 1 --drop-missing --labels out")
    assert tool.labels("out") == [0] * 56 + [-1] + [0] * 43
    points[70, 0] = np.inf
    assert "row 71, column 1: inf" in tool.refusal(points, "--drop-missing", name="a.npy")


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros((2, 2, 2)), "3 axes"),
        (np.zeros((0, 2)), "empty"),
        (np.zeros(2, complex), "<c16"),
        (np.array(["a"]), "<U1"),
        (np.array([None]), "|O"),
        (np.zeros(2, [("a", "f4")]), "records"),
    ],
)
def test_arrays_that_are_no_table(tool, array, cause):
    assert cause in tool.refusal(array, name="a.npy")


def test_damaged_files(tool):
    tool.write("a.npy", GRID)
    whole = tool.read("a.npy")
    assert "truncated" in tool.refusal(whole[:-1], name="a.npy")
    assert "truncated" in tool.refusal(whole[:40], name="a.npy")
    huge = whole.replace(b"(4, 3), }" + b" " * 11, b"(400000000000, 3), }")
    assert "claims 400000000000 rows" in tool.refusal(huge, name="a.npy")
    assert "not a .npy" in tool.refusal("1,2\n", name="a.npy")
    assert "truncated" in tool.refusal(fvecs(GRID)[:-2], name="a.fvecs")
    assert "row 5" in tool.refusal(fvecs(GRID) + fvecs(GRID[:, :1]), name="a.fvecs")
    assert "too large for float32" in tool.refusal(GRID * 1e50, "--float32", name="a.npy")
