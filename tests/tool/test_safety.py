"""No output loses what a file held, belies its name, or lands on another file."""

import os
import subprocess

import numpy as np
import pytest
from harness import blobs, csv, has_mapped, tool_fixture, wait_until  # noqa: F401


def test_output_onto_its_input_keeps_every_line(tool):
    lines = [
        ("Survey of 2024\r\n# by me\r\n\r\n", ""),
        ("n,h,w", ",cluster"),
        ("\r\n,cm,kg", ","),
        ("\r\nx,1,2", ",0"),
        ("\r\n# a note\n,,", ","),
        ("\r\ny,3,4", ",0"),
        ("\r\nTotal,4,6", ","),
        ("\r\n# the end", ""),
    ]
    tool.write("t.csv", "".join(old for old, _ in lines))
    before = tool.json("fit t.csv -k 1 -o ./t.csv")
    assert tool.read("t.csv").decode() == "".join(old + new for old, new in lines)
    assert tool.json("fit t.csv -k 1") == before


def test_output_onto_a_redirected_input(tool):
    tool.write("t.csv", "# note\n2 2\n1 2.5\n3 4.5\n")
    with open(tool.folder / "t.csv") as source:
        tool.run("fit - -k 1 -o t.csv", input=None, stdin=source)
    assert tool.read("t.csv") == b"# note\n2 3\n1 2.5 0\n3 4.5 0\n"


@pytest.mark.parametrize("kind", ["u1", "i8", "f2", ">f4"])
def test_an_array_keeps_its_type_or_is_refused(tool, kind):
    tool.write("a.npy", np.arange(6).reshape(3, 2).astype(kind))
    before = tool.read("a.npy")
    assert "element type" in tool.error("fit a.npy -k 1 -o a.npy")
    assert tool.read("a.npy") == before


def test_an_array_keeps_its_values(tool):
    points = blobs(5, 2, 1).astype("f4")
    tool.write("a.npy", points)
    tool.run("fit a.npy -k 1 -o a.npy")
    saved = np.load(tool.folder / "a.npy")
    assert saved.dtype == "f4" and saved.tolist() == [[*row, 0] for row in points.tolist()]
    tool.write("a.npy", np.array([2**53 + 1, 1]))
    assert "would be rounded" in tool.error("fit a.npy -k 1 -o out.csv")


@pytest.mark.parametrize(
    ("content", "name", "expected"),
    [
        ('n,a\n"x,\ty",1.50\n"z,",2\n', "o.tsv", 'n\ta\tcluster\n"x,\ty"\t1.50\t0\nz,\t2\t0\n'),
        ("a\tb\n1,5\t2\n3,5\t4\n", "o.csv", 'a,b,cluster\n"1,5",2,0\n"3,5",4,0\n'),
        ("2\n1 .5\n2 .7\n", "o.csv", "row,x1,cluster\n1,.5,0\n2,.7,0\n"),
        ("Title\n\na;b\n1;2\n# c\n3;4\n", "o.csv", "a;b;cluster\n1;2;0\n3;4;0\n"),
        ("a b\n1 2\n3 4\n", "o.txt", "a b cluster\n1 2 0\n3 4 0\n"),
    ],
)
def test_the_ending_decides_the_delimiter(tool, content, name, expected):
    tool.write("t", content)
    tool.run("fit t -k 1 -o", name)
    assert tool.read(name).decode() == expected


@pytest.mark.parametrize(
    "output",
    [
        "-o=o.json",
        "-o=o.xls",
        "-o=o.csv.bz2",
        "-o=o.xlsx.gz",
        "-o=o.bvecs",
        "--model=c.npy",
        "--model=c.tsv",
        "--model=c.csv.gz",
        "--labels=l.xlsx",
        "--plot=p.png",
        "--plot=p.csv",
    ],
)
def test_a_format_that_we_cannot_write_is_refused_first(tool, output):
    option, name = output.split("=")
    assert f"not {name}" in tool.error("fit absent.csv -k 1", option, name, code=2)
    assert tool.files() == []


def test_a_format_that_contradicts_the_name(tool):
    assert "disagree" in tool.error("generate a.npy --format csv")


def test_no_file_is_reached_under_two_names(tool):
    tool.write("c.csv", "1\n2\n")
    (tool.folder / "link").symlink_to("new.csv")
    (tool.folder / "here").symlink_to(".")
    os.link(tool.folder / "c.csv", tool.folder / "hard")
    for other in ("./new.csv", "link", "here/new.csv"):
        assert "both name" in tool.error("fit c.csv -k 1 -o new.csv --model", other, code=2)
    assert "replace the input" in tool.error("fit c.csv -k 1 --labels hard", code=2)
    with open(tool.folder / "c.csv") as source:
        message = tool.error("fit - -k 1 --labels c.csv", code=2, input=None, stdin=source)
    assert "replace the input" in message
    with open(tool.folder / "c.csv", "a") as log:
        assert tool.start("fit c.csv -k 1 -o -", stdout=log).wait() == 2
    assert "only one result" in tool.error("fit c.csv -k 1 -o /dev/stdout --labels -", code=2)
    assert tool.files() == ["c.csv", "hard", "here", "link"] and tool.read("c.csv") == b"1\n2\n"


def test_descriptors_and_links(tool):
    tool.write("t.csv", "a,b\n1,2\n3,5\n")
    for name in ("/dev/stdout", "/dev/fd/1"):
        assert tool.run("fit t.csv -k 1 -o", name) == b"a,b,cluster\n1,2,0\n3,5,0\n"
    tool.write("log", "old\n")
    with open(tool.folder / "log", "a") as log:
        tool.run(f"fit t.csv -k 1 --labels /dev/fd/{log.fileno()}", pass_fds=[log.fileno()])
    assert tool.read("log") == b"old\n0\n0\n"
    (tool.folder / "link").symlink_to("not-yet")
    tool.run("fit t.csv -k 1 --labels link")
    assert (tool.folder / "link").is_symlink() and tool.labels("not-yet") == [0, 0]


@pytest.mark.parametrize("change", ["replaced", "rewritten", "cut short"])
def test_an_input_that_changes_is_an_error(tool, change):
    content = csv(blobs(2000, 2, 2), "a,b")
    tool.write("t.csv", content)
    os.mkfifo(tool.folder / "start")  # the tool waits there, once it has read the table
    with tool.start("fit t.csv --init start -o out.csv", stderr=subprocess.PIPE) as process:
        with open(tool.folder / "start", "w") as start:
            if change == "replaced":
                (tool.folder / "t.csv").unlink()
            tool.write("t.csv", "" if change == "cut short" else content.replace("1", "2"))
            start.write("0,0\n1,1\n")
        assert b"t.csv changed while" in process.stderr.read() and process.wait() == 1
    assert tool.files() == ["start", "t.csv"]


def test_a_mapped_array_that_is_cut_short(tool):
    tool.write("a.npy", blobs(20000, 4, 9))
    command = "fit a.npy -k 9 --n-init 1e6 --threads 2 -o out.npy"
    with tool.start(command, stderr=subprocess.PIPE) as process:
        try:
            wait_until(lambda: has_mapped(process.pid, "a.npy"))
            os.truncate(tool.folder / "a.npy", 0)
            assert b"a.npy changed while" in process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert process.returncode == 1 and tool.files() == ["a.npy"]
