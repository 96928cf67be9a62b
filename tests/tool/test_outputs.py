"""The summary, the files that fit writes, and what a failure leaves behind."""

import os
import pty
import resource
import signal
import xml.etree.ElementTree as ET

import numpy as np
import pytest
from harness import blobs, csv, tool_fixture, wait_until  # noqa: F401

SVG = "{http://www.w3.org/2000/svg}"


def texts(svg):
    return [element.text for element in ET.fromstring(svg).iter(SVG + "text")]


def test_centroids_only_gives_no_inertia_and_no_sizes(tool):
    tool.write("t.csv", "a\n0\n2\n10\n12\n")
    whole = tool.json("fit t.csv -k 2")
    assert whole["algorithm"] == "optimal"
    assert tool.json("fit t.csv -k 2 --algorithm optimal") == whole
    assert tool.json("fit t.csv -k 2 --algorithm lloyd")["algorithm"] == "lloyd"
    assert tool.json("fit t.csv -k 2 --centroids-only") == whole | {"inertia": None, "sizes": None}
    lines = tool.run("fit t.csv -k 1 --centroids-only").decode().splitlines()
    assert lines[1].startswith("centroids only, converged") and tool.notes == ""
    assert lines[3:] == ["cluster  a", "      0  6"]


def test_a_balanced_fit_says_so(tool):
    tool.write("t.csv", "a\n0\n2\n10\n12\n")
    assert b"not always its nearest" in tool.run("fit t.csv -k 2 --max-size 2")
    assert tool.json("fit t.csv -k 2 --balance 0.5")["balanced"]
    assert not tool.json("fit t.csv -k 2")["balanced"]
    assert "--max-size must be at least 2" in tool.error("fit t.csv -k 3 --max-size 1")


def test_the_summary(tool):
    tool.write("t.csv", "größe\n" + "".join(f"{1000000 + i}\n" for i in (0, 1, 2, 10, 11, 12)))
    tool.write("start.csv", "1000000\n1000012\n")
    lines = tool.run("fit t.csv --float32 --init start.csv").decode().splitlines()
    assert lines[0] == "6 points, 1 column, 2 clusters"
    assert lines[1].startswith("inertia 4, converged after ")
    assert lines[1].endswith(" (algorithm lloyd)")
    assert lines[3:] == [
        "cluster  size    größe",
        "      0     3  1000001",
        "      1     3  1000011",
        "",
        "Cluster 0: 3 rows, 50%",
        "  - größe  low: 1000001 against 1000006 overall; 80% from 1000000 to 1000002",
        "",
        "Cluster 1: 3 rows, 50%",
        "  - größe  high: 1000011 against 1000006 overall; 80% from 1000010 to 1000012",
    ]


def test_a_wide_summary_wraps(tool):
    tool.write("t.npy", blobs(50, 30, 2))
    summary = tool.run("fit t.npy -k 2").decode()
    assert max(map(len, summary.splitlines())) <= 100 and "x30" in summary


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (
            '\ufeffTitle\r\nn;a;\r\n"=1;\n2";1,50;\r\n# note\r\né;NA;\r\nz; 2 ;',
            '\ufeffn;a;cluster\r\n"=1;\n2";1,50;0\r\né;NA;-1\r\nz; 2 ;0\r\n',
        ),
        ("a,cluster\n1,2\n,\n3,4\n", "a,cluster,cluster_2\n1,2,0\n,,-1\n3,4,0\n"),
        ("2\n1 .5 .7\n2 .6 .8", "2\n1 .5 .7 0\n2 .6 .8 0\n"),
        ('"a"\n"1" 5\n"2" 7\n', '"a" cluster\n"1" 5 0\n"2" 7 0\n'),
    ],
)
def test_output_keeps_the_cells(tool, table, expected):
    tool.write("t.csv", table)
    assert tool.run("fit t.csv -k 1 --drop-missing --output -").decode() == expected


def test_labels_and_output_of_an_array(tool):
    points = blobs(70000, 2, 3)
    points[[5, 66000], 0] = np.nan
    tool.write("t.npy", points)
    labels = tool.run("fit t.npy -k 3 --drop-missing --labels - --output out.npy").split()
    tool.run("fit t.npy -k 3 --drop-missing --labels labels.npy --output out.csv")
    saved = np.load(tool.folder / "labels.npy")
    assert saved.dtype == np.int32 and saved.tolist() == list(map(int, labels))
    assert np.flatnonzero(saved < 0).tolist() == [5, 66000]
    expected = np.column_stack([points, saved])
    np.testing.assert_array_equal(np.load(tool.folder / "out.npy"), expected)
    text = np.loadtxt(tool.folder / "out.csv", delimiter=",", skiprows=1)
    np.testing.assert_array_equal(text, expected)


@pytest.mark.parametrize("name", ["<b>&", "=1+1", 'a"\\\n\x1b[31m', "'q", "-x"])
def test_names_stay_text(tool, name):
    quoted = name.replace('"', '""')
    tool.write("t.csv", f'"{quoted}",b\n1,2\n3,5\n')
    assert tool.json("fit t.csv -k 2 --plot p.svg --model m.csv")["columns"] == [name, "b"]
    assert name.replace("\n\x1b", "  ") in texts(tool.read("p.svg"))
    assert b'\n"=' not in tool.read("m.csv") and b'\n"-' not in tool.read("m.csv")
    assert tool.json("predict t.csv --model m.csv")["columns"] == [name, "b"]
    assert b"\x1b" not in tool.run("fit t.csv -k 2")


def test_the_plot_is_small_and_shows_principal_components(tool):
    points = blobs(5000, 6, 5)
    tool.write("t.npy", points)
    shown = texts(tool.run("fit t.npy -k 5 --plot -"))
    variances = np.linalg.eigvalsh(np.cov(points.T))[::-1]
    for axis in (0, 1):
        share = variances[axis] / variances.sum()
        assert f"principal component {axis + 1} ({share:.0%} of the variance)" in shown
    tool.run("generate big.npy -n 2e6 -d 3 --float32")
    assert len(tool.run("fit big.npy -k 5 --max-iter 1 --plot -")) < 150_000


@pytest.mark.parametrize("points", [[[1, 1, 1]] * 3, [[1], [2]], [[1e100, 0, 0], [-1e100, 0, 1]]])
def test_plots_of_odd_tables(tool, points):
    tool.write("t.npy", np.array(points, float))
    svg = tool.run("fit t.npy -k 2 --plot -")
    assert texts(svg) and b"nan" not in svg and b"inf" not in svg


def test_a_failure_replaces_nothing(tool):
    tool.write("t.csv", csv(blobs(3000, 2, 2)))
    tool.write("labels", "old")
    assert "cannot write no/out" in tool.error("fit t.csv -k 2 --labels labels --output no/out")

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))

    message = tool.error("fit t.csv -k 2 --labels labels --output out", preexec_fn=limit_files)
    assert "cannot write out" in message
    assert "would replace the input" in tool.error("fit t.csv -k 2 --labels ./t.csv", code=2)
    assert tool.files() == ["labels", "t.csv"] and tool.read("labels") == b"old"


def test_links_and_modes_survive(tool):
    tool.write("t.csv", "1\n2\n")
    tool.write("real", "old")
    (tool.folder / "real").chmod(0o640)
    (tool.folder / "link").symlink_to("real")
    tool.run("fit t.csv -k 1 --labels link")
    assert tool.labels("real") == [0, 0] and (tool.folder / "link").stat().st_mode & 0o777 == 0o640


def test_ctrl_c_while_writing(tool):
    tool.write("out.csv", "old")

    def as_from_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with tool.start("generate out.csv -n 1e8", preexec_fn=as_from_a_terminal) as process:
        wait_until(lambda: len(tool.files()) > 1)
        process.send_signal(signal.SIGINT)
        assert process.wait(10) == -signal.SIGINT
    assert tool.files() == ["out.csv"] and tool.read("out.csv") == b"old"


def test_a_terminal_gets_a_progress_bar(tool):
    tool.write("t.npy", blobs(2000, 4, 9))
    screen, terminal = pty.openpty()
    with tool.start("fit t.npy -k 9 --n-init 1e6 --labels out", stderr=terminal) as process:
        os.close(terminal)
        shown = os.read(screen, 1000)
        process.terminate()
    os.close(screen)
    assert b"% " in shown and b"k = 9" in shown
    assert tool.files() == ["t.npy"]
