"""Profiles, the choice of k, and what predict says of new rows."""

import io
import json
import re

import numpy as np
import pandas as pd
import pytest
from harness import blobs, customers, tool_fixture  # noqa: F401

TRAIT = r"- (\w+) +([a-z ]+): (\S+) against (\S+) overall; 80% from (\S+) to (\S+)"


def profiles(output):
    """The text under each cluster's heading."""
    parts = re.split(r"\nCluster (\d+): ", output.decode())
    return dict(zip(map(int, parts[1::2]), parts[2::2], strict=True))


def shares(text, name):
    line = re.search(rf"- {name} +(.*)", text)[1]
    return {value: int(n) for value, n in re.findall(r"([^, ][^,]*) \(>?(\d+)%\)", line)}


@pytest.mark.parametrize("weighted", [False, True])
def test_profiles_agree_with_pandas(tool, weighted):
    table = customers(600)
    table["w"] = np.arange(600) % 3 if weighted else 1
    tool.write("t.csv", table.to_csv(index=False))
    fit = "fit t.csv -k 3 --standardize --drop-missing --exclude age --weights w"
    shown = profiles(tool.run(fit, "--labels l"))
    table["cluster"] = tool.labels("l")
    table = table.loc[table.index.repeat(table.w)].query("cluster >= 0")
    assert len(shown) == 3
    for cluster, rows in table.groupby("cluster"):
        traits = re.findall(TRAIT, shown[cluster])
        assert traits and "customer_id" not in shown[cluster] and "name" not in shown[cluster]
        for name, verdict, *figures in traits:
            ends = np.quantile(rows[name], [0.1, 0.9], method="inverted_cdf")
            expected = [rows[name].mean(), table[name].mean(), *ends]
            assert list(map(float, figures)) == pytest.approx(expected, rel=0.01)
            assert verdict.endswith("high") == (expected[0] > expected[1])
        counts = 100 * rows.region.fillna("(missing)").value_counts(normalize=True)
        assert shares(shown[cluster], "region") == pytest.approx(dict(counts), abs=0.51)
        age = re.search(r"- age +(\S+) against", shown[cluster])[1]
        assert float(age) == pytest.approx(rows.age.mean(), abs=0.051)


def test_the_table_comes_first_and_alone_has_lines_of_numbers(tool):
    tool.write("t.csv", "7,kind\n" + "0.5,1a\n1.5,1a\n90,2 b\n91,2 b\n" * 3)
    fit = "fit t.csv -k 2 --header yes"
    brief, whole = tool.run(fit, "--brief"), tool.run(fit)
    assert whole.startswith(brief) and len(brief.splitlines()) == 6
    assert b"2 b (100%)" in whole and not re.search(rb"(?m)^ *-?\d", whole.removeprefix(brief))


def test_a_large_table_is_sampled_and_its_small_cluster_is_not_missed(tool):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"a": random.integers(100, size=70000), "kind": "usual"})
    table.loc[::7000, ["a", "kind"]] = 10**6, "rare"
    table.loc[1::2, "kind"] = "other"
    table.loc[5::1000, "a"] = None
    tool.write("t.csv", table.to_csv(index=False))
    output = tool.run("fit t.csv -k 2 --drop-missing")
    large, small = profiles(output).values()
    assert small.startswith("10 rows") and shares(small, "kind") == {"rare": 100}
    assert shares(large, "kind") == pytest.approx({"usual": 50, "other": 50}, abs=1)
    assert float(re.search(TRAIT, small)[4]) == pytest.approx(table.a.mean(), rel=0.01)
    assert b"estimated from" in output


def test_many_columns_and_many_clusters(tool):
    kinds = np.arange(600) % 30
    points = np.random.default_rng(0).normal(size=(600, 400))
    points[np.arange(600), 10 * kinds] += 100
    tool.write("t.npy", points)
    output = tool.run("fit t.npy -k 30 --labels l")
    shown, labels = profiles(output), tool.labels("l")
    assert len(shown) == 12 and b"12 largest clusters" in output
    assert max(map(len, output.splitlines())) <= 100
    for cluster, text in shown.items():
        column = 10 * kinds[labels.index(cluster)] + 1
        assert re.search(TRAIT, text).groups()[:2] == (f"x{column}", "very high")


def test_k_is_chosen_by_the_sweep(tool):
    tool.write("t.npy", blobs(300, 5, 4))
    swept = tool.json("sweep t.npy -k 2..12")["results"]
    result = tool.json("fit t.npy")
    assert "Chose k = 4" in tool.notes
    assert result.pop("choice") == {
        "clarity": "clear",
        "silhouettes": {str(row["k"]): row["silhouette"] for row in swept},
    }
    assert result == tool.json("fit t.npy -k 4")
    assert b"The choice is clear" in tool.run("fit t.npy")
    assert b"largest k that was tried" in tool.run("fit t.npy -k 2..3")
    assert max(tool.json("fit t.npy --max-size 50")["sizes"]) <= 50


def test_choices_that_are_hard(tool):
    tool.write("noise.npy", np.random.default_rng(0).normal(size=(200, 10)))
    assert tool.json("fit noise.npy")["choice"]["clarity"] == "weak"
    tool.write("smear.npy", np.random.default_rng(0).random((400, 2)) * [100, 1])
    smear = tool.json("fit smear.npy -k 2,5")["choice"]
    assert smear["silhouettes"]["2"] > 0.6 and smear["clarity"] == "fair"
    tool.write("typo.npy", np.vstack([blobs(300, 2, 3), [9999, 0]]))
    typo = tool.json("fit typo.npy")
    assert sorted(typo["sizes"]) == [1, 300] and typo["choice"]["clarity"] == "weak"
    assert "only sets a few rows apart" in tool.notes
    tool.write("many.npy", blobs(400, 12, 17))
    assert tool.json("fit many.npy")["k"] == 17
    assert tool.json("fit -", input=b"5\n" * 9)["k"] == 1
    assert "give -k" in tool.error("fit -", input=b"5\n7\n9\n")


def test_k_is_chosen_on_an_excerpt_of_a_large_table(tool):
    points = blobs(30000, 4, 3, seed=1).astype("f4")
    tool.write("t.npy", points)
    assert tool.json("fit t.npy -k 2..4")["k"] == 3 and "on 20000 rows" in tool.notes
    points[25000:25009, 2] = np.inf
    tool.write("t.npy", points)
    assert re.search(r"t.npy, row 2500\d, column 3: inf", tool.error("fit t.npy"))


@pytest.fixture
def fitted(tool):
    table = customers(900).dropna()[["spend", "visits", "age"]]
    tool.write("t.csv", table[:500].to_csv(index=False))
    tool.run("fit t.csv -k 3 --standardize --model m.csv")
    return table[500:].copy()


def predict(tool, table, *options):
    return tool.run("predict - --model m.csv", *options, input=table.to_csv(index=False).encode())


def test_predict_summarises_the_new_rows(tool, fitted):
    new = fitted[fitted.spend > 2000]
    lines = predict(tool, new, "--brief --labels l").decode().splitlines()[3:]
    shown = pd.read_csv(io.StringIO("\n".join(lines)), sep=r"\s+", na_values="-", index_col=0)
    expected = new.groupby(np.array(tool.labels("l"))).mean().reindex(range(3))
    assert expected.spend.isna().any()
    np.testing.assert_allclose(shown[new.columns], expected, rtol=1e-5)


def test_predict_warns_of_drift(tool, fitted):
    for new in (fitted, fitted[:1], fitted[:30]):
        assert b", and was 0." in predict(tool, new) and tool.notes == ""
    predict(tool, fitted.assign(age=fitted.age * 12))
    assert "times as far" in tool.notes and '"age", which averages 5' in tool.notes
    fitted.iloc[::5, 0] *= 100
    predict(tool, fitted, "--labels -")
    assert "warning: 20% of these rows" in tool.notes and '"spend"' in tool.notes
    tool.write("new.csv", fitted.to_csv(index=False))
    drift = tool.json("predict new.csv --model m.csv")["drift"]
    assert drift["warned"] and drift["far_share"] == pytest.approx(0.2, abs=0.01)

    model = tool.read("m.csv").decode()
    tool.write("m.csv", re.sub("# distances.*\n", "", model).replace("model 2", "model 1"))
    drift = tool.json("predict new.csv --model m.csv")["drift"]
    assert drift["fitted_median"] is None and tool.notes == ""


@pytest.mark.parametrize(
    ("n", "far", "warned"), [(1, 1, True), (10, 1, False), (10, 2, True), (30, 2, False)]
)
def test_a_stray_row_in_a_small_batch_is_no_drift(tool, fitted, n, far, warned):
    fitted.iloc[:far, 0] = 10**5
    assert json.loads(predict(tool, fitted[:n], "--json"))["drift"]["warned"] == warned


@pytest.mark.parametrize("options", ["", "--standardize"])
def test_a_larger_unit_in_one_of_many_columns_is_drift(tool, options):
    table = pd.DataFrame(blobs(400, 20, 3) * 100).add_prefix("c")
    table["mass"] = np.random.default_rng(0).uniform(50, 250, 400)
    table["flag"] = np.arange(400) % 2
    tool.write("t.csv", table[:300].to_csv(index=False))
    tool.run("fit t.csv -k 3 --model m.csv", options)
    predict(tool, table[300::2])
    assert tool.notes == ""
    output = predict(tool, table[300:].assign(mass=table.mass / 1000), "--json")
    assert json.loads(output)["drift"]["warned"] and '"mass" is from 0.05' in tool.notes


@pytest.mark.parametrize(
    ("table", "options", "expected"),
    [
        ("a,b\n3,4\nNA,1\n", "", "a,b,cluster,distance\n3,4,0,5\nNA,1,-1,\n"),
        ("a;b;distance\n1,5;2;x\n", "", "a;b;distance;cluster;distance_2\n1,5;2;x;0;2,5\n"),
        ('a,b\n"1,5",2\n', "--decimal ,", 'a,b,cluster,distance\n"1,5",2,0,"2,5"\n'),
        ("a b\n3 4\nNA 1\n", "", "a b cluster distance\n3 4 0 5\nNA 1 -1 NA\n"),
    ],
)
def test_distances_are_spelt_as_the_table_is(tool, table, options, expected):
    tool.run("fit - -k 1 --model m.csv", input=b"a,b\n-1,-1\n1,1\n")
    tool.write("t.txt", table)
    assert tool.run("predict t.txt --model m.csv --drop-missing --distances", options) == (
        expected.encode()
    )


@pytest.mark.parametrize(
    ("source", "target"),
    [("npy", "csv"), ("csv", "tsv"), ("csv", "parquet"), ("parquet", "parquet"), ("xlsx", "xlsx")],
)
def test_distances_in_other_formats(tool, source, target):
    table = pd.DataFrame([[3, 4], [np.nan, 1], [0.5, 0]], columns=["x1", "x2"])
    tool.run("fit - -k 1 --model m.csv", input=b"x1,x2\n-1,-1\n1,1\n")
    tool.write("t.npy", table.to_numpy())
    savers = {"csv": table.to_csv, "parquet": table.to_parquet, "xlsx": table.to_excel}
    if source in savers:
        savers[source](tool.folder / f"t.{source}", index=False)
    tool.run(f"predict t.{source} --model m.csv --drop-missing --distances -o out.{target}")
    readers = {"csv": pd.read_csv, "tsv": pd.read_table, "parquet": pd.read_parquet}
    written = readers.get(target, pd.read_excel)(tool.folder / f"out.{target}")
    expected = table.assign(cluster=[0, -1, 0], distance=[5, np.nan, 0.5])
    pd.testing.assert_frame_equal(written, expected, check_dtype=False)
