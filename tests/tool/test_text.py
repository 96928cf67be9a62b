"""Text as people save it: the same points, or a message that names the cause."""

import subprocess

import numpy as np
import pytest
from harness import blobs, csv, tool_fixture  # noqa: F401

POINTS = [[-3.0, 40.0], [1.5, 2.25], [7.0, 0.125]]

SAME = {
    "commas": "a,b\n1.5,2.25\n-3,4e1\n+7,.125\n",
    "no header": "1.5,2.25\n-3,40\n7,0.125\n",
    "tabs": "a\tb\n1.5\t2.25\n-3\t40\n7\t0.125\n",
    "bars": "a|b\n1.5|2.25\n-3|40\n7|0.125\n",
    "semicolons": "a;b\n1.5;2.25\n-3;40\n7;0.125\n",
    "decimal commas": "a;b\n1,5;2,25\n-3;40\n7;0,125\n",
    "decimal commas, no header": "1,5;2,25\n-3,0;40,0\n7,0;0,125\n",
    "decimal commas in quotes": 'a,b\n"1,5","2,25"\n-3,40\n7,"0,125"\n',
    "decimal commas and spaces": "n a b\nx 1,5 2,25\ny -3,0 40,0\nz 7,0 0,125\n",
    "runs of spaces": "   a     b\n 1.5  2.25  \n-3 \t 40\n   7 0.125\n",
    "spaces after commas": 'a, "b"\n1.5, 2.25\n-3 , 40\n7, 0.125\n',
    "mark and CRLF": "\ufeffa,b\r\n1.5,2.25\r\n-3,40\r\n7,0.125\r\n",
    "mark, no header": "\ufeff1.5,2.25\n-3,40\n7,0.125\n",
    "CR": "a,b\r1.5,2.25\r-3,40\r7,0.125\r",
    "no last newline": "a,b\n1.5,2.25\n-3,40\n7,0.125",
    "blank lines": "\n\na,b\n\n1.5,2.25\n  \n-3,40\n,\n7,0.125\n\n,\n",
    "comments": "# by me, today\na,b\n1.5,2.25\n#9,9,9\n-3,40\n  # it's \"so\n7,0.125\n",
    "title": "Survey of 2024\n\na,b\n1.5,2.25\n-3,40\n7,0.125\n",
    "padded title": "Survey,\nRows:,3\n,\na,b\n1.5,2.25\n-3,40\n7,0.125\n",
    "title, no header": "My survey data\n1.5 2.25\n-3 40\n7 0.125\n",
    "title as wide as the rows": "My survey\na b\n1.5 2.25\n-3 40\n7 0.125\n",
    "sep line": "sep=;\na;b\n1,5;2,25\n-3;40\n7;0,125\n",
    "units": "a,b\n(m),(s)\n1.5,2.25\n-3,40\n7,0.125\n",
    "last separator": "a,b,\n1.5,2.25,\n-3,40,\n7,0.125,\n",
    "last separator in rows only": "a,b\n1.5,2.25,\n-3,40,\n7,0.125,\n",
    "quotes": '"a","n, ""x""","b"\n"1.5","p,\nq",2.25\n-3,"""",40\n7,5" nail,0.125\n',
    "text with numbers": "n\ta\tb\nroom 1\t1.5\t2.25\nroom 2\t-3\t40\nroom 3\t7\t0.125\n",
    "accents": "größe,阔,b\n1.5,é,2.25\n\u22123,ü,\u00a040\n7,ß,0.125\n",
    "Latin-1 in cells": "a,n,b\n1.5,é,2.25\n-3,ü,40\n7,ß,0.125\n".encode("latin-1"),
    "cells that open with #": "#,c,a,b\n1,x,1.5,2.25\n2,y,-3,40\n3,z,7,0.125\n",
    "rows that open with #": "c,a,b\n#f00,1.5,2.25\nred,-3,40\n#00f,7,0.125\n",
    "the lab's": "3\n1 1.5 2.25\n2 -3 4e+01\n3 7.0 0.125",
    "n d": "3 2\n1.5 2.25\n-3 40\n7 0.125\n",
    "word2vec": "3 2\nthe 1.5 2.25\nof -3 40\nand 7 0.125\n",
    "id": "ID,a,b\n1,1.5,2.25\n2,-3,40\n5,7,0.125\n",
    "pandas": ",a,b\n2,1.5,2.25\n0,-3,40\n1,7,0.125\n",
    "R's write.csv": '"","a","b"\n"1",1.5,2.25\n"2",-3,40\n"3",7,0.125\n',
    "R's write.table": '"a" "b"\n"1" 1.5 2.25\n"2" -3 40\n"3" 7 0.125\n',
}


@pytest.mark.parametrize("kind", SAME)
def test_the_same_points(tool, kind):
    assert tool.points(SAME[kind]) == POINTS


REFUSED = {
    "a word among numbers": ("a,b\n1,2\n3,oops\n5,6\n", 'line 3, column 2 ("b"): "oops"'),
    "a word in the first row": ("a,b\n1,oops\n3,4\n5,6\n", 'line 2, column 2 ("b"): "oops"'),
    "a word for the only number": ("n v\nx oops\ny 1\nz 2\n", "lines 1 and 2"),
    "a word that is no unit": ("m,n,v\nx,x,oops\ny,y,1\nz,z,2\n", "line 2, column 3"),
    "a row of words": ("a\nb\n1\n2\n3\n", "lines 1 and 2"),
    "a spreadsheet's error": ("a,b\n1,2\n#DIV/0!,3\n5,6\n", 'line 3, column 1 ("a")'),
    "after a quoted newline": ('n,a\n"x\ny",1\nz,2\nw,?\n', "line 5, column 2"),
    "numbers after many words": ("a,b\n" + "1,x\n" * 400 + "1,2\n" * 500, "line 2, column 2"),
    "infinity": ("a,b\n1,2\n3,-inf\n", 'line 3, column 2 ("b"): "-inf" is not a finite'),
    "overflow": ("a,b\n1,2\n3,1e999\n", "line 3, column 2"),
    "too large": ("a,b\n1,2\n\n3,1e101\n", 'line 4, column 2 ("b"): 1e+101 is too large'),
    "two ways": ('a,b\n"1,234",2\n"5,678",3\n', "--decimal"),
    "two ways, with semicolons": ("a;b\n1,234;2\n5,678;3\n", "--decimal"),
    "two ways, beside a point": ('a,b\n"1,234",2.5\n"5,678",3\n', "--decimal"),
    "two ways, in one column": ("a\n1,234\n5,678\n", "--decimal"),
    "both marks": ("a;b\n1,5;2\n2.5;3\n", "has a decimal comma, but line 3"),
    "decimal commas without quotes": ("a,b\n1,5,2,5\n3,5,4,5\n", "the header has 2 names"),
    "a header of numbers": ("0,1,2\n.5,.2,.1\n.3,.4,.1\n.7,.1,.1\n", "--header"),
    "a header of years": ("land,2019,2020\nx,5,7\ny,3,2\n", "--header"),
    "a header of names and numbers": ("a,7\n1,2\n3,4\n", "--header"),
    "a short row": ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "line 3: a ragged row, with 2 cells"),
    "a long row": ("1,2\n4,5,6\n6,7\n", "line 2: a ragged row, with 3 cells"),
    "a short last row": ("1,2\n3,4\n5\n", "line 3: a ragged row"),
    "a short first row": ("1,2\n4,5,6\n6,7,8\n", "line 1: a ragged row"),
    "truncated": ("a,b,c\n1,2,3\n4,5,6\n7,8", "truncated"),
    "truncated in quotes": ('a,b\n1,"x"\n2,"y', "line 3: a quote is never closed"),
    "stray quotes": ('a,b\n0,w\n1,"x\n2,y\n3,"z\n', "line 3: a quote opens"),
    "the lab's, truncated": ("3\n1 .5 .5\n2 .5 .5\n", "claims 3 rows, but the file has 2"),
    "a huge claim": ("999999999999\n1 .5 .5\n", "claims 999999999999 rows"),
    "a huge claim with d": ("999999999999 3\n.1 .5 .5\n", "claims 999999999999 rows"),
    "a wrong claim with d = 2": ("9 2\n.1 .5\n.2 .5\n", "--header no"),
    "empty": ("", "is empty"),
    "only comments": ("# a\n\n", "has no rows"),
    "only a header": ("a,b\n", "has no rows"),
    "only text": ("a,b\nx,y\n", "no column of numbers"),
    "UTF-16": ("a,b\n1,2\n".encode("utf-16"), "UTF-16"),
    "UTF-16 with no mark": ("a,b\n1,2\n".encode("utf-16-be"), "UTF-16"),
    "zip": (b"PK\3\4\x14\0\0\0", "spreadsheet"),
    "xls": (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "spreadsheet"),
    "binary": (np.arange(99.0).tobytes(), "binary"),
    "too wide": ("1," * (2**20 + 5) + "1\n", "more columns than the limit"),
}


@pytest.mark.parametrize("kind", REFUSED)
def test_a_message_names_the_cause(tool, kind):
    content, cause = REFUSED[kind]
    assert cause in tool.refusal(content)


@pytest.mark.parametrize(
    ("content", "options", "points"),
    [
        ("a;b\n1,234;2\n5,678;3\n", "--decimal ,", [[1.234, 2], [5.678, 3]]),
        ("a;b\n1,234;2\n5,678;3\n", "--decimal .", [[1234, 2], [5678, 3]]),
        ("a\n1,234\n5,678\n", "--decimal ,", [[1.234], [5.678]]),
        ("a\n1,234\n678\n", "--decimal . --delimiter space", [[678], [1234]]),
        ("a;b\n1.234,5;2\n1 000,5;3\n", "", [[1000.5, 3], [1234.5, 2]]),
        ("0,1\n.5,.2\n.3,.4\n", "--header yes", [[0.3, 0.4], [0.5, 0.2]]),
        ("0,1\n.5,.2\n.3,.4\n", "--header no", [[0, 1], [0.3, 0.4], [0.5, 0.2]]),
        ("2 2\n5 6\n7 8\n", "--header no", [[2, 2], [5, 6], [7, 8]]),
        ("9 2\n5 6\n7 8\n", "", [[5, 6], [7, 8], [9, 2]]),
        ("9,9,9\n1:2\n3:4\n", "--skip 1 --delimiter :", [[1, 2], [3, 4]]),
        ("a,b\n1,?\n2,-99.0\n3,4\n", "--na ?,-99 --drop-missing", [[3, 4]]),
        ("a,b\n1e-999,0.1\n", "--float32", [[0, float(np.float32(0.1))]]),
        ("id,a\n1,5\n2,7\n", "--columns id,a", [[1, 5], [2, 7]]),
        ("a,b,c,d\n1,2,3,4\n", "--columns D,1-2", [[4, 1, 2]]),
        ("a,b,c,d\n1,2,3,4\n", "--columns b..c", [[2, 3]]),
        ('a,"b,c",d\n1,2,3\n', "--columns b,c,3-", [[2, 3]]),
    ],
)
def test_options_settle_it(tool, content, options, points):
    assert tool.points(content, options) == points


@pytest.mark.parametrize(
    ("content", "note"),
    [
        ("n,when,a\nx,2024-01-31,1\ny,2024-02-01,2\n", 'left out as text: "n", "when"'),
        ("a,e\n1,\n2,NA\n", 'left out as empty: "e"'),
        (SAME["id"], 'left out as identifiers: "ID"'),
        (SAME["pandas"], "left out as row numbers: column 1"),
        (SAME["title"], "passed over line 1"),
        (SAME["n d"], "--header no"),
        ("1,234\n5,678\n", "--decimal"),
        ("a;b\n1.234;2\n5.678;3\n", "--decimal"),
        ("0,1,2\n5,3,1\n4,4,1\n", "--header yes"),
    ],
)
def test_guesses_are_told(tool, content, note):
    tool.points(content)
    assert note in tool.notes


@pytest.mark.parametrize("word", ["", "NA", "N/A", "NaN", "null", "#N/A"])
def test_missing_values(tool, word):
    message = tool.refusal(f"a,b,unused\n0,1,x\n{word},2,y\n9,3,{word}\n")
    assert 'line 3, column 1 ("a")' in message and "--drop-missing" in message
    assert tool.json("fit table.csv -k 2 --drop-missing --labels out")["dropped"] == 1
    assert tool.labels("out") in ([0, -1, 1], [1, -1, 0])


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ("z", 'no column "z"; it has "a"'),
        ("9", 'no column "9"'),
        ("1,1", "twice"),
        ("b", "several"),
    ],
)
def test_bad_columns(tool, columns, cause):
    assert cause in tool.refusal("a,b,b\n1,2,3\n", "--columns", columns)


def test_many_blocks_on_many_threads(tool):
    points = blobs(60000, 3, 4)
    tool.write("points.npy", points)
    lines = csv(points).splitlines()
    expected = tool.run("fit points.npy -k 4 --json")
    assert tool.run("fit - -k 4 --json --threads 3", input="\n".join(lines).encode()) == expected
    lines[29999] = lines[59000] = "1,x,3"
    assert "line 30000, column 2" in tool.refusal("\n".join(lines), "--threads 3")


@pytest.mark.parametrize("mark", ".,")
def test_numbers_are_correctly_rounded(tool, mark):
    random = np.random.default_rng(1)
    values = (random.normal(size=8000) * 10.0 ** random.integers(-14, 14, 8000)).tolist()
    forms = ["%r", "%.18e", "%.2f", "%+.9f", "%.15g", "%.16g", "%.19g", "%.25g", "%d", "%.3E"]
    cells = [form % value for form in forms for value in values]
    # Halfway between two doubles, and a hair to either side.
    for odd in random.integers(2**52, 2**53, 2000).tolist():
        cells += [f"{odd}.5", f"{odd}.501", f"{odd}.499", str(2 * odd + 1)]
    text = " ".join(cells).replace(".", mark)
    [point] = tool.points(text + "\n", "--delimiter space --decimal", mark)
    assert point == [float(cell) for cell in cells]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_blocks_that_start_inside_quotes(tool, end):
    note = '"' + f"7,x,7{end}" * 60 + '"'  # its lines would pass for rows
    rows = ["id,note,a"] + [f"{i},{note},{i % 3}" for i in range(9000)]
    tool.write("t.csv", end.join(rows))
    result = tool.json("fit t.csv -k 1 --threads 3")
    assert (result["n"], result["columns"], result["centroids"]) == (9000, ["a"], [[1]])
    rows[8001] = "8000,short"
    assert f"line {2 + 61 * 8000}: a ragged" in tool.refusal(end.join(rows), "--threads 3")


def test_an_endless_line_is_refused(tool):
    endless = ["sh", "-c", "tr '\\0' 1 </dev/zero"]
    with subprocess.Popen(endless, stdout=subprocess.PIPE) as source:
        assert "64 MiB" in tool.error("fit - -k 1", input=None, stdin=source.stdout)


def test_a_missing_file_and_a_folder(tool):
    assert "absent.csv: No such file" in tool.error("fit absent.csv -k 1")
    assert "Is a directory" in tool.error("fit . -k 1")
