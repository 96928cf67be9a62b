"""Several files as one table."""

import gzip

import numpy as np
import pytest
from harness import blobs, csv, tool_fixture, vecs  # noqa: F401

POINTS = blobs(900, 4, 6)
CUTS = [1, 300, 310]


def results(tool, files, options=""):
    """All that fit and predict give."""
    given = [tool.run("fit -k 6 --json --labels l.npy --model m -o o.csv", files, options)]
    given += map(tool.read, ["l.npy", "m", "o.csv"])
    return [*given, tool.run("predict --model m --nearest 2 --drop-missing", files)]


def write_shards(tool, points, ending, spell):
    names = tuple(f"{i}{ending}" for i in range(len(CUTS) + 1))
    for name, rows in zip(names, np.split(points, CUTS), strict=True):
        tool.write(name, spell(rows))
    tool.write("all" + ending, spell(points))
    return names


@pytest.mark.parametrize(
    ("ending", "spell", "options"),
    [
        (".npy", lambda rows: rows, "--columns 2-4 --init scalable --memory-limit 2K"),
        (".npy", lambda rows: rows.astype("f2"), "--metric cosine --sample 100"),
        (".fvecs", lambda rows: vecs(rows, "f4"), "--engine seq --no-refine"),
        (".bvecs", lambda rows: vecs(8 * rows + 128, "u1"), "--weights 1"),
        (".csv.gz", lambda rows: gzip.compress(csv(rows, "a,b,c,d").encode()), "--standardize"),
    ],
)
def test_shards_give_the_bytes_of_the_joined_file(tool, ending, spell, options):
    names = write_shards(tool, POINTS, ending, spell)
    assert results(tool, names, options) == results(tool, "all" + ending, options)


def test_text_keeps_its_cells_and_its_dropped_rows(tool):
    def spell(rows):
        return "name;a;b;w\n" + "".join(f"p;{a};{b};{abs(w)}\n" for a, b, w, _ in rows.tolist())

    points = POINTS.copy()
    points[[1, 299, 300, 899], 0] = np.nan
    names, options = write_shards(tool, points, ".csv", spell), "--drop-missing --weights w"
    assert results(tool, names, options) == results(tool, "all.csv", options)
    tool.run("sweep -k 2..3", names, options)
    assert tool.notes.count("left out as text") == 1 and "4 of 900 rows" in tool.notes


def test_the_labs_format_gets_the_whole_count(tool):
    tool.write("a.txt", "2\n1 0.5 1.5\n2 0.25 1.0\n")
    tool.write("b.txt", "3\n1 8.5 1.5\n2 9.5 1.0\n3 9.25 2.5\n")
    tool.run("fit a.txt b.txt -k 2 -o o.txt")
    assert tool.read("o.txt").split()[0] == b"5" and tool.json("fit o.txt -k 1")["n"] == 5


def test_formats_and_strides_may_differ(tool):
    points = POINTS.astype("f4")
    tool.write("a.npy", points[:500])
    tool.write("b.fvecs", vecs(points[500:], "f4"))
    tool.write("all.npy", points)
    assert results(tool, "a.npy b.fvecs") == results(tool, "all.npy")


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ("x,y,z\n1.5,2,3\n", "b.csv has 3 columns, and a.csv has 2"),
        ("y,x\n1.5,2\n", 'b.csv has column 1 ("y"), where a.csv has "x"'),
        ("1.5,2.5\n3.5,4.5\n", "b.csv has no header, and a.csv has one"),
        ("x,y\n1.5,low\n2.5,high\n", 'b.csv leaves out column 2 ("y"), which a.csv gives'),
        ("x,y\n1.5,2.5\n2.5,1e200\n", 'b.csv, line 3, column 2 ("y")'),
    ],
)
def test_an_error_names_the_file(tool, other, cause):
    tool.write("a.csv", "x,y\n0.5,7.5\n2.5,3.5\n")
    tool.write("b.csv", other)
    assert cause in tool.error("fit -k 1 a.csv b.csv")


def test_arrays_must_have_one_type(tool):
    tool.write("a.npy", POINTS)
    tool.write("b.npy", POINTS.astype("f4"))
    assert "b.npy holds float32, and a.npy holds float64" in tool.error("fit -k 1 a.npy b.npy")
    assert tool.json("fit -k 1 a.npy b.npy --float64")["n"] == 1800
    assert "not in the form of a.npy" in tool.error("fit -k 1 a.npy b.npy --float64 -o o.npy")


@pytest.mark.parametrize("output", ["-o a.npy", "-o b.npy", "--labels b.npy"])
def test_no_output_replaces_a_shard(tool, output):
    tool.write("a.npy", POINTS)
    tool.write("b.npy", POINTS)
    assert "would replace the input" in tool.error("fit -k 1 a.npy b.npy", output, code=2)
