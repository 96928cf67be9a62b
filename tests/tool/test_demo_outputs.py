"""The demos' outputs follow the tool's rules."""

import numpy as np
import pytest
from harness import Tool


@pytest.fixture
def demo(bin_dir, tmp_path):
    def named(name):
        if not (bin_dir / f"demo-{name}").exists():
            pytest.skip(f"built without demo-{name}")
        return Tool([bin_dir / f"demo-{name}"], tmp_path)

    return named


def refusal(tool, command):
    tool.run(command, code=2)
    return tool.notes


def test_matrix(demo):
    matrix = demo("matrix")
    matrix.write("a.csv", "2,0\n0,4\n")
    assert "replace the input" in refusal(matrix, "transpose a.csv -o ./a.csv")
    assert "two outputs" in refusal(matrix, "lu a.csv -o x.csv --order ./x.csv")
    assert "not d.npy" in refusal(matrix, "determinant a.csv -o d.npy")
    assert "not d.xlsx" in refusal(matrix, "inverse a.csv -o d.xlsx")
    assert matrix.files() == ["a.csv"] and matrix.read("a.csv") == b"2,0\n0,4\n"
    matrix.run("determinant a.csv -o d.tsv")
    assert matrix.read("d.tsv").startswith(b"determinant\tsign\tlog_abs\n8\t1\t")
    matrix.run("inverse a.csv -o d.npy")
    assert np.load(matrix.folder / "d.npy").tolist() == [[0.5, 0], [0, 0.25]]


def test_strips(demo):
    strips = demo("strips")
    strips.run("generate c.csv e.csv --detectors 1 --events 1")
    assert "replace the input" in refusal(strips, "cluster c.csv e.csv -o e.csv")
    assert "not d.npy" in refusal(strips, "cluster c.csv e.csv -o d.npy")
    strips.run("cluster c.csv e.csv -o d.tsv")
    assert strips.read("d.tsv") == strips.run("cluster c.csv e.csv").replace(b",", b"\t")


def test_likelihood(demo):
    likelihood = demo("likelihood")
    likelihood.write("model", "")
    assert "replace the input" in refusal(likelihood, "fit model events.csv -o model")
    assert "SVG" in refusal(likelihood, "fit model events.csv --plot f.png")
