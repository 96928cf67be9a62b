"""What fit and predict compute, against NumPy."""

import numpy as np
import pytest
from harness import blobs, csv, tool_fixture  # noqa: F401


def squared_distances(points, centroids):
    return ((points[:, None] - np.array(centroids)) ** 2).sum(2)


@pytest.mark.parametrize(
    "options", ["", "--init random", "--init scalable", "--trials 1", "--refine"]
)
def test_the_result_is_a_fixed_point(tool, options):
    points = blobs(400, 3, 5)
    tool.write("t.csv", csv(points, "a,b,c"))
    result = tool.json("fit t.csv -k 5 --tol 0 --labels out", options)
    labels = np.array(tool.labels("out"))
    distances = squared_distances(points, result["centroids"])
    assert [result[key] for key in ("n", "d", "k", "columns")] == [400, 3, 5, ["a", "b", "c"]]
    assert result["converged"] and result["iterations"] > 0
    assert (labels == distances.argmin(1)).all()
    assert result["sizes"] == np.bincount(labels).tolist()
    assert result["inertia"] == pytest.approx(distances.min(1).sum())
    assert np.allclose(result["centroids"], [points[labels == c].mean(0) for c in range(5)])


def test_seeds_restarts_samples_and_limits(tool):
    tool.write("t.npy", np.random.default_rng(0).random((500, 2)))
    fit = "fit t.npy -k 12 --no-refine"
    first = tool.json(fit)
    assert tool.json(fit, "--seed 0") == first != tool.json(fit, "--seed 1")
    assert tool.json("fit t.npy -k 12") == tool.json(fit, "--refine") != first
    assert tool.json(fit, "--n-init 20")["inertia"] < first["inertia"]
    sampled = tool.json(fit, "--sample 50")
    assert sum(sampled["sizes"]) == 500 and sampled["inertia"] > first["inertia"]
    assert tool.json(fit, "--tol 100")["iterations"] == 1
    assert not tool.json(fit, "--max-iter 1")["converged"] and "--max-iter" in tool.notes


def test_weights(tool):
    tool.write("t.csv", "x,w\n0,3\n4,1\n20,5\n24,5\n")
    result = tool.json("fit t.csv -k 2 --weights w")
    assert sorted(result["centroids"]) == [[1], [22]] and result["inertia"] == 52
    assert 'line 3, column 2 ("w"): a weight' in tool.refusal("x,w\n0,3\n4,-1\n", "--weights 2")


def test_a_start_file(tool):
    tool.write("t.csv", "0\n1\n3\n4\n5\n11\n")
    tool.write("start.csv", "0\n1\n")
    result = tool.json("fit t.csv --init start.csv --max-iter 1 --labels out")
    assert result["centroids"] == [[0], [4.8]] and tool.labels("out") == [0, 0, 1, 1, 1, 1]
    assert "holds 2 centroids, but -k is 3" in tool.error("fit t.csv -k 3 --init start.csv")
    assert "--init needs" in tool.error("fit t.csv -k 3 --init kmeans")


def test_standardize_keeps_the_tables_units(tool):
    points = np.column_stack([blobs(300, 2, 3) * [1, 1000] + [0, 5e4], np.full(300, 7)])
    tool.write("t.csv", csv(points, "a,b,same"))
    tool.run("fit t.csv -k 3")
    assert '"b" holds' in tool.notes and "--standardize" in tool.notes
    result = tool.json("fit t.csv -k 3 --standardize --tol 0 --labels out --model m.csv")
    assert tool.notes == ""
    labels = np.array(tool.labels("out"))
    means = np.array([points[labels == c].mean(0) for c in range(3)])
    assert np.allclose(result["centroids"], means)
    scaled = (points - means[labels])[:, :2] / points.std(0)[:2]
    assert result["inertia"] == pytest.approx((scaled**2).sum())
    tool.write("start.csv", csv(means[:, ::-1], "same,b,a"))
    for start in ("start.csv", "m.csv"):
        again = tool.json("fit t.csv --standardize --max-iter 0 --init", start)
        assert np.allclose(again["centroids"], means) and again["sizes"] == result["sizes"]


def test_cosine(tool):
    tool.write("t.csv", "a,b\n1,0\n50,0\n0,2\n0,90\n")
    result = tool.json("fit t.csv -k 2 --metric cosine")
    assert sorted(result["centroids"]) == [[0, 1], [1, 0]] and result["inertia"] == 0
    assert "line 3: a row of zeros" in tool.refusal("a,b\n1,0\n0,0\n", "--metric cosine")


def test_cosine_on_parallel_rows_stops_at_once(tool):
    tool.write("t.csv", "a,b\n1,5\n3,15\n5,25\n")
    result = tool.json("fit t.csv -k 2 --metric cosine")
    assert result["converged"] and result["iterations"] <= 2 and result["inertia"] < 1e-30


@pytest.mark.parametrize("options", ["", "--standardize"])
def test_the_nearest_clusters(tool, options):
    points = blobs(40000, 3, 6)
    tool.write("t.npy", points)
    centroids = tool.json("fit t.npy -k 6 --no-refine --model m", options)["centroids"]
    scale = points.std(0) if options else 1
    distances = np.sqrt(squared_distances(points / scale, np.array(centroids) / scale))
    expected = np.hstack([distances.argsort(1)[:, :2], np.sort(distances)[:, :2]])
    points[35000, 1], expected[35000] = np.nan, [-1, -1, np.nan, np.nan]
    tool.write("t.npy", points)
    predict = "predict t.npy --model m --drop-missing --nearest 2"
    header, *lines = tool.run(predict, "-o o.npy").decode().splitlines()
    assert header == "cluster_1,cluster_2,distance_1,distance_2"
    np.testing.assert_allclose(np.loadtxt(lines, delimiter=","), expected)
    assert (np.load(tool.folder / "o.npy")[:, 3] == expected[:, 0]).all()
    assert sum(tool.json(predict, "--labels n.npy")["sizes"]) == 39999
    np.testing.assert_allclose(np.load(tool.folder / "n.npy"), expected)
    assert "model's 6 clusters" in tool.error(predict, "--nearest 7")


def test_too_few_points(tool):
    tool.write("t.csv", "0.1\n5\n9\n" * 10)
    assert tool.json("fit t.csv -k 5")["inertia"] == 0 and "only 3 of the 5" in tool.notes
    assert "30 points, too few for 31" in tool.error("fit t.csv -k 31")


@pytest.mark.parametrize(
    "options", ["", "--standardize", "--standardize --float32", "--metric cosine"]
)
def test_predict_repeats_fit_with_the_columns_in_any_order(tool, options):
    points = blobs(200, 3, 4) + 1000
    tool.write("t.csv", csv(points, 'a,=b,"c, d"'))
    tool.write("new.csv", csv(np.column_stack([points[:, ::-1], points[:, 0]]), '"c, d",=b,A,more'))
    fitted = tool.json("fit t.csv -k 4 --model m.csv --labels fitted", options)
    predicted = tool.json("predict new.csv --model m.csv --labels predicted")
    drift = predicted.pop("drift")
    assert drift["median"] == drift["fitted_median"] and not drift["warned"]
    assert predicted == {**fitted, "iterations": 0, "algorithm": None}
    assert tool.read("predicted") == tool.read("fitted")
    assert tool.points(tool.read("m.csv")) == sorted(fitted["centroids"])


def test_predict_without_names(tool):
    points = blobs(50, 4, 2)
    tool.write("all.npy", points)
    tool.write("two.npy", points[:, 1:3])
    tool.write("three.npy", points[:, :3])
    inertia = tool.json("fit all.npy -k 2 --columns 2-3 --model m.csv")["inertia"]
    assert tool.json("predict all.npy --model m.csv")["inertia"] == inertia
    assert tool.json("predict two.npy --model m.csv")["inertia"] == inertia
    assert "3 columns of numbers, where 2" in tool.error("predict three.npy --model m.csv")


def test_predict_refuses_what_does_not_match(tool):
    tool.write("t.csv", "a,b\n1,2\n3,5\n8,9\n")
    tool.run("fit t.csv -k 2 --standardize --model m.csv")
    assert 'no column "b"' in tool.error("predict - --model m.csv", input=b"a,c\n1,2\n")
    model = tool.read("m.csv").decode()
    for damaged, cause in [
        ("a,b\n1,2\n", "not a keymeans model"),
        (model.replace("model 2", "model 3"), "version 3"),
        (model.replace("model 2", "model 1"), "expected the columns' names"),
        (model.replace("# distances", "# distance"), "expected the seed"),
        (model.replace("# distances: ", "# distances: 1,"), "two rising distances"),
        (model[:-9], "truncated"),
        (model.replace("clusters: 2", "clusters: 3"), "claims 3 clusters"),
        (model.replace("# mean: ", "# mean: 1"), "damaged"),
        (model.replace("# mean: ", "mean: "), "m.csv"),
    ]:
        tool.write("m.csv", damaged)
        assert cause in tool.error("predict t.csv --model m.csv")


def everything(tool, options):
    fit = "fit t.npy -k 7 --json --labels l --model m --plot p.svg --report r.html"
    summary = tool.run(fit, options)
    predicted = tool.run("predict t.npy --model m --json", options)
    return summary, predicted, *map(tool.read, ["l", "m", "p.svg", "r.html"])


@pytest.mark.parametrize(
    "options",
    [
        "--threads 3",
        "--device cpu --memory-limit 64K",
        pytest.param("--device cuda", marks=pytest.mark.gpu),
        pytest.param("--device cuda:0 --engine shmem --memory-limit 4M", marks=pytest.mark.gpu),
    ],
)
def test_speed_options_change_no_byte(tool, options):
    tool.write("t.npy", blobs(200000 if "cuda" in options else 5000, 8, 7))
    assert everything(tool, options) == everything(tool, "--engine seq")
    tool.run("fit t.npy -k 2 --verbose", options)
    assert ("device cuda:0" if "cuda" in options else "device cpu") in tool.notes


def test_the_manuals_model(tool, repo_dir):
    tool.write(
        "m.csv", (repo_dir / "docs/formats.md").read_text().split("```")[1].removeprefix("text")
    )
    result = tool.json("predict - --model m.csv", input=b"width,length\n3,6.5\n")
    assert result["sizes"] == [0, 1] and result["inertia"] == 0.25


@pytest.mark.parametrize("kind", ["plain", "standardized", "cosine"])
def test_a_model_of_format_1_predicts_its_labels(tool, repo_dir, kind):
    """keymeans 0.1.0 generated the points, and saved each model with its labels."""
    folder = repo_dir / "tests/tool/models"
    labels = tool.run("predict --labels - --model", folder / f"{kind}.csv", folder / "points.csv")
    assert labels == (folder / f"{kind}.txt").read_bytes()
