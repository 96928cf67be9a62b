"""Public data sets, against the best results known for them."""

import pytest
from harness import tool_fixture  # noqa: F401

pytestmark = pytest.mark.data


@pytest.mark.parametrize(
    ("name", "options", "n", "best"),
    [
        ("iris.csv", "-k 3", 150, 78.8514414261),
        ("penguins.csv", "-k 3 --columns 3-6 --drop-missing", 342, 29178323.56),
        ("penguins_raw.csv", "-k 3 --columns 10-13 --drop-missing", 342, 29178323.56),
        ("winequality-red.csv", "-k 3 --columns 1-11", 1599, 395284.80),
        ("tsplib1060.txt", "-k 10", 1060, 1.754840e9),
    ],
)
def test_restarts_reach_the_best_known(tool, data_dir, name, options, n, best):
    result = tool.json("fit --n-init 50", data_dir / "data" / name, options)
    assert result["n"] == n and result["inertia"] == pytest.approx(best, rel=1e-3)


def test_one_far_outlier_does_not_end_a_fit(tool, data_dir):
    lines = (data_dir / "data/winequality-red.csv").read_text().splitlines()
    cells = lines[1].split(";")
    lines[1] = ";".join([*cells[:10], "999999", cells[11]])
    tool.write("t.csv", "\n".join(lines))
    for options in ("", "--no-refine"):
        full = tool.json("fit t.csv -k 6 --tol 0", options)["inertia"]
        assert tool.json("fit t.csv -k 6", options)["inertia"] <= 1.005 * full


def test_a_sweep_has_no_false_elbow(tool, data_dir):
    found = tool.json("sweep -k 2..10 --standardize", data_dir / "data/winequality-red.csv")
    inertia = {result["k"]: result["inertia"] for result in found["results"]}
    assert inertia[6] <= 10660
    assert 0 < inertia[6] - inertia[7] < inertia[5] - inertia[6]


def test_our_own_labels_are_no_column(tool, data_dir):
    tool.run("fit -k 8 -o i.csv", data_dir / "data/iris.csv")
    assert sorted(tool.json("fit i.csv -k 3")["sizes"]) == [38, 50, 62]
    assert 'earlier run: "cluster"' in tool.notes


def test_the_penguins_year_is_no_column(tool, data_dir):
    result = tool.json("fit -k 3 --drop-missing --standardize", data_dir / "data/penguins.csv")
    assert (result["n"], result["d"]) == (342, 4) and 'as dates: "year"' in tool.notes


@pytest.mark.parametrize(
    ("name", "k", "published"),
    [
        ("gmd5x5.csv", 50, 6.149),
        ("randangles.csv", 60, 3.272),
        ("sq6x6-2x2.csv", 144, 2.041),
        ("uniform.csv", 100, 1.206),
    ],
)
def test_refinement_matches_fritzkes_breathing_kmeans(tool, data_dir, name, k, published):
    runs = [
        tool.json("fit --refine -k", k, "--seed", s, data_dir / "data" / name) for s in range(5)
    ]
    assert sum(run["inertia"] for run in runs) / 5 <= 1.005 * published
