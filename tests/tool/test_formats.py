"""The formats that people bring: the same points as from the CSV, and outputs as they are named."""

import datetime
import gzip
import io
import os
import re

import numpy as np
import pytest
from harness import tool_fixture, vecs  # noqa: F401

CSV = "id,name,Größe,b\n7,=1+1,1.5,0.30000000000000004\n3,007,-3,40\n5,z,7,0.125\n"
POINTS = [[-3, 40], [1.5, 0.30000000000000004], [7, 0.125]]
ROWS = [["id", "name", "Größe", "b"], [7, "x", 1.5, 2.25], [3, "y", -3, 40], [5, "z", 7, 0.125]]


@pytest.fixture(name="openpyxl")
def openpyxl_fixture():
    return pytest.importorskip("openpyxl")


@pytest.fixture(name="arrow")
def arrow_fixture():
    pytest.importorskip("pyarrow.parquet")
    return pytest.importorskip("pyarrow")


def result(tool, name, *options):
    found = tool.json("fit -k 3", name, *options)
    return found["columns"], sorted(found["centroids"])


def test_gzip(tool):
    data = CSV.encode()
    assert tool.points(gzip.compress(data), name="t.csv.gz") == POINTS
    assert tool.points(gzip.compress(data[:30]) + gzip.compress(data[30:]), name="t") == POINTS
    assert tool.json("fit - -k 1", input=gzip.compress(data))["n"] == 3
    assert "truncated" in tool.refusal(gzip.compress(data)[:-5])
    assert "damaged" in tool.refusal(gzip.compress(data)[:-8] + bytes(8))
    tool.write("t.csv.gz", gzip.compress(b"# note\na\n1\n2\n"))
    tool.run("fit t.csv.gz -k 1 -o t.csv.gz --labels l.txt.gz")
    assert gzip.decompress(tool.read("t.csv.gz")).split() == b"# note a cluster 1 0 2 0".split()
    assert gzip.decompress(tool.read("l.txt.gz")) == b"0\n0\n"
    tool.run("generate a.npy.gz -n 70000")
    assert np.load(io.BytesIO(gzip.decompress(tool.read("a.npy.gz")))).shape == (70000, 2)
    assert tool.json("fit a.npy.gz -k 1")["n"] == 70000


@pytest.mark.parametrize("encoding", ["UTF-16", "UTF-16BE", "windows-1252"])
def test_encodings(tool, encoding):
    assert "--encoding" in tool.refusal(CSV.encode(encoding))
    assert result(tool, "table.csv", "--encoding", encoding) == (["Größe", "b"], POINTS)
    assert "its encoding" in tool.error("fit table.csv -k 1 -o table.csv --encoding", encoding)


def test_a_wrong_encoding(tool):
    assert "byte 11: not ASCII text" in tool.refusal(CSV, "--encoding ASCII")
    assert "iconv -l" in tool.refusal(CSV, "--encoding klingon")


@pytest.mark.parametrize("counts", ["", "6 2\n"])
@pytest.mark.parametrize("end", ["\n", " \r\n"])
def test_word_vectors(tool, counts, end):
    words = ["#", '"so', "1984", 'said"', "null", ". . ."]
    content = counts + "".join(f"{word} {i}.5 -1e-2{end}" for i, word in enumerate(words))
    assert tool.points(content, name="v.txt") == [[i + 0.5, -0.01] for i in range(6)]
    assert "line 7" in tool.refusal(content[len(counts) :] + "cut 1.5", name="v.txt")


@pytest.mark.parametrize("blank", " \t")
def test_two_words_with_quotes_swallow_no_row(tool, blank):
    content = 'the 1 2\n"so 3 4\nsaid" 5 6\n1984 7 8\ntotal 1 1\n'.replace(" ", blank)
    assert tool.points(content) == [[1, 1], [1, 2], [3, 4], [5, 6], [7, 8]]


def test_libsvm(tool):
    assert tool.points("0 1:0.5 3:2\n") == [[0.5, 0, 2]]
    content = "# note\n+1 qid:3 0:1 2:4 # why\n-1\n1,2 1:-2e0\n"
    assert tool.points(content) == [[0, -2, 0], [0, 0, 0], [1, 0, 4]]
    tool.run("fit table.csv -k 3 --model m.csv")
    assert tool.json("predict - --model m.csv", input=b"5 1:-2\n")["inertia"] == 0
    assert "over itself" in tool.error("fit table.csv -k 1 -o table.csv")
    assert 'line 2: "2:x"' in tool.refusal("0 1:1 2:1\n0 1:1 2:x\n")
    assert "limit" in tool.refusal("0 99999999999:1\n")
    assert tool.points("3 12:30\n4 13:45\n") == [[3], [4]]


def write_both(folder, n=60, d=12):
    """The same seeded rows as x.svm and x.csv. Returns the lines of the first."""
    random = np.random.default_rng(0)
    rows = random.integers(1, 99, (n, d)) / 8 * (random.random((n, d)) < 0.3)
    rows[:, -1] += 1
    lines = ["0" + "".join(f" {j + 1}:{v}" for j, v in enumerate(row) if v) + "\n" for row in rows]
    (folder / "x.svm").write_text("".join(lines))
    names = ",".join(f"f{j + 1}" for j in range(d))
    np.savetxt(folder / "x.csv", rows, delimiter=",", header=names, comments="")
    return lines


@pytest.mark.parametrize(
    "options",
    [
        "-k 4",
        "",
        "-k 4 --metric cosine --float32",
        "-k 4 --columns f9,f2,f5 --weights f12",
        "-k 4 --standardize",
        "-k 4 --max-size 16",
    ],
)
def test_sparse_rows_give_the_dense_tables_labels_and_model(tool, tmp_path, options):
    write_both(tmp_path)
    for name in ("svm", "csv"):
        tool.run(f"fit x.{name} {options} --labels {name}.txt --model {name}.model")
        tool.run(f"predict x.{name} --model {name}.model --labels {name}.new")
    for ending in ("txt", "new"):
        assert (tmp_path / f"svm.{ending}").read_text() == (tmp_path / f"csv.{ending}").read_text()
    ours, dense = ((tmp_path / f"{name}.model").read_text() for name in ("svm", "csv"))
    assert re.findall("(?m)^[^#].*", ours) == re.findall("(?m)^[^#].*", dense) != []


def test_sparse_shards_and_missing_values(tool, tmp_path):
    lines = write_both(tmp_path)
    (tmp_path / "a.svm").write_text("".join(lines[:25]))
    (tmp_path / "b.svm").write_text("".join(lines[25:]) + "0 3:nan 12:1\n")
    whole = tool.json("fit x.svm -k 4")["inertia"]
    assert tool.json("fit a.svm b.svm -k 4 --drop-missing")["inertia"] == whole
    assert 'b.svm, row 36, column 3 ("f3"): NaN' in tool.error("fit a.svm b.svm -k 4")
    assert (
        tool.json("fit x.svm x.csv -k 4")["inertia"] == tool.json("fit x.svm x.svm -k 4")["inertia"]
    )


def test_libsvm_shards_hold_only_some_features(tool):
    parts = {"a.svm": "1 1:1 3:2\n0 2:5\n", "b.svm": "0 0:1 7:4\n0 2:4\n", "c.svm": "1\n"}
    for name, text in {**parts, "all.svm": "".join(parts.values())}.items():
        tool.write(name, text)
    for options in ("-k 2 --columns f0,f2,f7", "-k 2 --standardize", "-k 2 --model m.csv"):
        assert tool.json("fit", *parts, options) == tool.json("fit all.svm", options)
    assert tool.run("fit -k 2 -o -", *parts) == tool.run("fit -k 2 -o - all.svm")
    assert "lacks" not in tool.notes
    tool.write("new.svm", "1 1:1 9:200\n0 2:5 12:100\n")
    assert tool.json("predict a.svm new.svm --model m.csv")["n"] == 4
    assert "new.svm: left out 2 of 4 values, of features that the model lacks" in tool.notes
    tool.write("wide.svm", "0 99999999:1\n")
    assert "wide.svm has 99999999 columns" in tool.error("fit a.svm wide.svm -k 1")


def test_a_wide_libsvm_file_is_never_made_dense(tool, tmp_path):
    lines = (f"1 {1 + i % 2}:4 {3 + i * 9}:0.5\n" for i in range(30_000))  # 65 GB if dense
    (tmp_path / "wide.svm").write_text("".join(lines))
    tool.run("fit wide.svm -k 2 --labels labels.txt --report report.html")
    labels = np.loadtxt(tmp_path / "labels.txt")
    assert (labels[2:] == labels[:-2]).all()
    assert labels[0] != labels[1]
    assert "nearly all 0; see --labels" in tool.error("fit wide.svm -k 2 -o dense.csv")


ARFF = """% Iris, in part
@RELATION iris
@attribute 'sepal length' REAL
@attribute id numeric
@attribute note string
@attribute width integer % in mm
@attribute class {0,1,2}

@data
5.5, 9, 'it\\'s, so', 3, 0
% between
4.5,4,"x",2,1
{0 7, 1 5, 2 y}
"""


def test_arff(tool):
    tool.write("t.arff", ARFF)
    assert result(tool, "t.arff") == (["sepal length", "width"], [[4.5, 2], [5.5, 3], [7, 0]])
    assert '"note", "class"' in tool.notes
    lines = tool.run("fit - -k 1 -o -", input=ARFF.encode()).decode().splitlines()
    assert lines[:2] == ['"sepal length",id,note,width,class,cluster', '5.5,9,"it\'s, so",3,0,0']
    assert "line 12, column 4" in tool.refusal(ARFF.replace(",2,1", ",?,1"))
    assert "no line @data" in tool.refusal(ARFF.split("@data")[0])


@pytest.mark.parametrize(("name", "kind"), [("ivecs", "i4"), ("bvecs", "u1")])
def test_vectors_of_integers(tool, name, kind):
    points = [[i, 200, 3, 255] for i in range(5)]  # as many bytes as two rows of .fvecs
    content = vecs(points, kind)
    assert tool.points(content, name=f"a.{name}") == points
    for other in ("a.bin", "a.fvecs"):
        assert f"--format {name}" in tool.refusal(content, name=other)
        assert tool.points(content, "--format", name, name=other) == points
    assert f"--format {name}" in tool.error("fit - -k 1", input=content)


def workbook(openpyxl, path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)


def cells(openpyxl, path):
    return {sheet.title: list(map(list, sheet.values)) for sheet in openpyxl.load_workbook(path)}


def test_reading_xlsx(tool, openpyxl):
    days = [["day", "ok"]] + [[datetime.date(2024, 1, i), i > 1] for i in (1, 2, 3)]
    rows = [["Survey\nof 2024"], [], *(a + b for a, b in zip(ROWS, days, strict=True))]
    rows.append(["Total", None, 5.5, 42.375])
    workbook(
        openpyxl, tool.folder / "t.xlsx", Notes=[["by me"]], Data=rows, Bad=[*rows[:5], ROWS[0]]
    )
    points = [[-3, 40, 1], [1.5, 2.25, 0], [7, 0.125, 1]]
    assert result(tool, "t.xlsx") == (["Größe", "b", "ok"], points)
    assert 'sheet "Data" of 3' in tool.notes and "line 7, as totals" in tool.notes
    assert "line 6, column 3" in tool.error("fit t.xlsx -k 1 --sheet bad")
    assert "Notes, Data, Bad" in tool.error("fit t.xlsx -k 1 --sheet x")
    assert "damaged" in tool.refusal(tool.read("t.xlsx")[:-40], name="t.xlsx")


def test_xlsx_keeps_its_other_sheets_or_is_refused(tool, openpyxl):
    workbook(openpyxl, tool.folder / "t.xlsx", Data=[["Title"], *ROWS], Notes=[["by me"]])
    before = tool.read("t.xlsx")
    assert "over itself" in tool.error("fit t.xlsx -k 1 -o t.xlsx")
    assert tool.read("t.xlsx") == before
    tool.run("fit t.xlsx -k 1 -o out.xlsx")
    labelled = [ROWS[0] + ["cluster"]] + [row + [0] for row in ROWS[1:]]
    expected = {"Data": [["Title"] + [None] * 4, *labelled], "Notes": [["by me"]]}
    assert cells(openpyxl, tool.folder / "out.xlsx") == expected


TYPED = [
    ["id", "name", "Größe", "b", "cluster"],
    [7, "=1+1", 1.5, 0.30000000000000004, 0],
    [3, "007", -3, 40, 0],
    [5, "z", 7, 0.125, 0],
]


def test_writing_xlsx(tool, openpyxl):
    tool.write("t.csv", CSV)
    tool.run("fit t.csv -k 1 -o out.xlsx")
    assert cells(openpyxl, tool.folder / "out.xlsx") == {"Sheet1": TYPED}
    assert openpyxl.load_workbook(tool.folder / "out.xlsx").active["B2"].data_type == "s"
    assert "a sheet holds" in tool.error("generate big.xlsx -n 2e6")


def test_parquet(tool, arrow):
    columns = {
        "id": [7, 3, 5],
        "day": [datetime.date(2024, 1, i) for i in (1, 2, 3)],
        "tags": [["a"], [], None],
        "0": arrow.array([0.1, 2, 3], "float32"),
        "ok": [True, False, True],
        "vector": [[1.5, 2], [3, 4], [5, 6]],
    }
    table = arrow.table(columns)
    arrow.parquet.write_table(table, tool.folder / "t.parquet")
    points = [[float(np.float32(0.1)), 1, 1.5, 2], [2, 0, 3, 4], [3, 1, 5, 6]]
    assert result(tool, "t.parquet") == (["0", "ok", "vector[0]", "vector[1]"], points)
    tool.run("fit t.parquet -k 3 -o t.parquet --labels l")
    expected = table.append_column("cluster", arrow.array(tool.labels("l"), "int32"))
    assert arrow.parquet.read_table(tool.folder / "t.parquet").equals(expected)
    assert "damaged" in tool.refusal(tool.read("t.parquet")[:-9], name="t.parquet")


def test_writing_parquet(tool, arrow):
    tool.write("t.csv", CSV)
    tool.run("fit t.csv -k 1 -o out.parquet")
    rows = arrow.parquet.read_table(tool.folder / "out.parquet").to_pylist()
    assert rows == [dict(zip(TYPED[0], row, strict=True)) for row in TYPED[1:]]
    tool.run("generate blobs.parquet -n 50")
    tool.run("generate blobs.csv -n 50")
    assert tool.json("fit blobs.parquet -k 3") == tool.json("fit blobs.csv -k 3")


def test_a_missing_library_is_named_before_the_fit(tool):
    (tool.folder / "site").mkdir()
    tool.write("site/pyarrow.py", "raise ImportError")
    without = {**os.environ, "PYTHONPATH": str(tool.folder / "site")}
    assert "pip install pyarrow" in tool.error("fit absent.csv -k 1 -o o.parquet", env=without)
    without["KEYMEANS_PYTHON"] = "no-such-python"
    assert "package openpyxl" in tool.error("fit absent.csv -k 1 -o o.xlsx", env=without)


def test_no_module_comes_from_the_users_folder(tool, openpyxl):
    tool.write("csv.py", "raise SystemExit(1)")
    tool.run("generate out.xlsx -n 2")
    assert len(cells(openpyxl, tool.folder / "out.xlsx")["Sheet1"]) == 3
