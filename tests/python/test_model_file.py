"""The model file, between Python and the keymeans tool."""

import json
import pickle
import subprocess

import numpy as np
import pandas as pd
import pytest
from problems import assert_same_bits, blobs, peak_bytes

from keymeans import KMeans

TABLE = pd.DataFrame(blobs(d=3) * [1, 50, 1e-3] + 7, columns=["größe", 'a, "b"', "=1+1"])


@pytest.fixture
def tool(bin_dir, tmp_path):
    """Runs a command of the tool on TABLE, and returns its summary and labels."""
    TABLE.to_csv(tmp_path / "table.csv", index=False)

    def run(command, *options):
        words = [command, "table.csv", "--json", "--labels", "labels.npy", *options]
        summary = subprocess.check_output([bin_dir / "keymeans", *words], cwd=tmp_path)
        return json.loads(summary), np.load(tmp_path / "labels.npy")

    return run


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("X", [TABLE, TABLE.to_numpy(np.float32)], ids=["named", "float32"])
def test_a_model_reads_back_exactly(X, metric, tmp_path):
    fitted = KMeans(4, random_state=0, metric=metric).fit(X)
    fitted.save(tmp_path / "model.csv")
    loaded = KMeans.load(tmp_path / "model.csv")
    assert (loaded.n_clusters, loaded.metric, loaded.n_features_in_) == (4, metric, 3)
    assert list(getattr(loaded, "feature_names_in_", [])) == list(getattr(X, "columns", []))
    assert_same_bits(loaded.cluster_centers_, fitted.cluster_centers_)
    assert_same_bits(loaded.predict(X), fitted.labels_)


def test_the_tool_gives_the_same_fit_and_applies_a_saved_one(tool, tmp_path):
    fitted = KMeans(4, random_state=3).fit(TABLE)
    summary, labels = tool("fit", "-k", "4", "--seed", "3")
    assert summary["inertia"] == fitted.inertia_
    assert_same_bits(labels, fitted.labels_)
    fitted.save(tmp_path / "model.csv")
    assert_same_bits(tool("predict", "--model", "model.csv")[1], fitted.labels_)


def test_a_standardised_model_keeps_its_scaling_until_the_next_fit(tool, tmp_path):
    summary, labels = tool("fit", "-k", "4", "--standardize", "--model", "model.csv")
    loaded = pickle.loads(pickle.dumps(KMeans.load(tmp_path / "model.csv")))
    assert_same_bits(loaded.cluster_centers_, summary["centroids"])
    assert_same_bits(loaded.predict(TABLE), labels)
    assert loaded.score(TABLE) == -summary["inertia"]

    loaded.save(tmp_path / "again.csv")
    assert (tmp_path / "again.csv").read_bytes() == (tmp_path / "model.csv").read_bytes()
    assert_same_bits(loaded.fit(TABLE).predict(TABLE), loaded.labels_)


@pytest.fixture
def standardized(tool, tmp_path):
    tool("fit", "-k", "4", "--standardize", "--model", "model.csv")
    return KMeans.load(tmp_path / "model.csv")


def test_a_standardised_models_centres_may_be_reordered(standardized, tool, tmp_path):
    labels, distances = standardized.predict(TABLE), standardized.transform(TABLE)
    standardized.cluster_centers_ = standardized.cluster_centers_[::-1]
    assert_same_bits(standardized.predict(TABLE), 3 - labels)
    assert_same_bits(standardized.transform(TABLE), distances[:, ::-1])
    standardized.save(tmp_path / "reversed.csv")
    assert "# distances" not in (tmp_path / "reversed.csv").read_text()
    again = KMeans.load(tmp_path / "reversed.csv")
    assert_same_bits(again.cluster_centers_, standardized.cluster_centers_)
    assert_same_bits(tool("predict", "--model", "reversed.csv")[1], 3 - labels)


def test_a_standardised_models_centres_may_be_changed_or_dropped(standardized, tmp_path):
    points = TABLE.to_numpy()
    standardized.cluster_centers_[1] = points[57]
    for centers in (standardized.cluster_centers_, points[:3].tolist()):
        standardized.cluster_centers_ = centers
        expected = np.linalg.norm((points[:, None] - centers) / points.std(axis=0), axis=2)
        np.testing.assert_allclose(standardized.transform(TABLE), expected, atol=1e-9)
        standardized.save(tmp_path / "changed.csv")
        again = KMeans.load(tmp_path / "changed.csv")
        np.testing.assert_allclose(again.cluster_centers_, centers, rtol=1e-14)
        assert_same_bits(again.transform(TABLE), standardized.transform(TABLE))
    standardized.cluster_centers_ = points[:3, :1]
    with pytest.raises(ValueError, match="cluster_centers_ has the shape"):
        standardized.predict(TABLE)


@pytest.mark.parametrize("dtype", ["uint8", "float32", "float64"])
def test_a_standardised_model_scales_without_a_copy(dtype, bin_dir, tmp_path):
    points = (blobs(4000, 64) * np.linspace(1, 9, 64) + 128).astype(dtype)
    np.save(tmp_path / "points.npy", points.astype(np.promote_types(dtype, "float32")))
    words = [
        "fit",
        "points.npy",
        "-k",
        "4",
        "--standardize",
        "--model",
        "model.csv",
        "--labels",
        "labels.npy",
    ]
    subprocess.run([bin_dir / "keymeans", *words], cwd=tmp_path, check=True, capture_output=True)
    model = KMeans.load(tmp_path / "model.csv")
    assert_same_bits(model.predict(points), np.load(tmp_path / "labels.npy"))
    assert peak_bytes(lambda: model.predict(points)) < points.nbytes / 2


def test_errors_name_the_file(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent.csv"):
        KMeans.load(tmp_path / "absent.csv")
    with pytest.raises(FileNotFoundError, match="no folder"):
        KMeans(2).fit(TABLE).save(tmp_path / "no folder" / "model.csv")
    TABLE.to_csv(tmp_path / "table.csv")
    with pytest.raises(ValueError, match="table.csv"):
        KMeans.load(tmp_path / "table.csv")
