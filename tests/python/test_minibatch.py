"""MiniBatchKMeans: its rule and its state."""

import itertools
import pickle
import subprocess

import numpy as np
import pytest
import sklearn.cluster
from problems import assert_same_bits, assert_same_fit, blobs, narrow_blobs

from keymeans import KMeans, MiniBatchKMeans

X = blobs(3000, centers=12)
PIECES = np.split(X, [200, 201, 700, 1500, 2200])


def learn(model, pieces):
    for piece in pieces:
        model.partial_fit(piece)
    return model


def assert_same_state(actual, expected):
    for name in ("cluster_centers_", "labels_", "inertia_", "n_steps_"):
        assert_same_bits(getattr(actual, name), getattr(expected, name))


# ---- Beside scikit-learn's ----


def test_has_scikit_learns_parameters_and_attributes():
    defaults = sklearn.cluster.MiniBatchKMeans(batch_size="auto").get_params()
    assert defaults.items() <= MiniBatchKMeans().get_params().items()
    theirs, ours = sklearn.cluster.MiniBatchKMeans().fit(X), MiniBatchKMeans().fit(X)
    assert {name for name in dir(theirs) if not name.startswith("_")} <= set(dir(ours))


def test_pieces_from_one_start_give_scikit_learns_centres():
    ours, theirs = (
        kind(12, init=X[:12], reassignment_ratio=0)
        for kind in (MiniBatchKMeans, sklearn.cluster.MiniBatchKMeans)
    )
    for model, piece in itertools.product((ours, theirs), PIECES):
        model.partial_fit(piece, sample_weight=1 + piece[:, 0] ** 2)
    np.testing.assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=1e-12)
    assert_same_bits(ours.labels_, theirs.labels_)
    assert ours.inertia_ == pytest.approx(theirs.inertia_, rel=1e-12)


# ---- A whole fit ----


@pytest.mark.parametrize("rule", [{"tol": 1e-3, "max_no_improvement": None}, {}], ids=str)
def test_each_rule_stops_a_fit_near_lloyds_error(rule):
    model = MiniBatchKMeans(12, batch_size=300, random_state=0, **rule).fit(X)
    assert 10 < model.n_steps_ < 200 and model.inertia_ == -model.score(X)
    assert model.inertia_ < 1.02 * KMeans(12, init=model.cluster_centers_).fit(X).inertia_


def test_narrow_points_give_the_bits_of_float32():
    points = narrow_blobs(2000, 5, "uint8")
    narrow, wide = (MiniBatchKMeans(random_state=0).fit(p) for p in (points, points.astype("f4")))
    assert_same_fit(narrow, wide)


def test_without_compute_labels_there_are_only_the_centres():
    bare, whole = (
        MiniBatchKMeans(random_state=0, compute_labels=labels).fit(X).partial_fit(X[:9])
        for labels in (False, True)
    )
    assert_same_bits(bare.cluster_centers_, whole.cluster_centers_)
    assert not hasattr(bare, "labels_") and not hasattr(bare, "inertia_")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("batch_size", 0),
        ("init_size", 0),
        ("max_no_improvement", -1),
        ("reassignment_ratio", -0.1),
        ("compute_labels", "no"),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        MiniBatchKMeans(**{name: value}).fit(X)


# ---- Carrying on ----


@pytest.mark.parametrize(("metric", "dtype"), [("euclidean", "f8"), ("cosine", "f4")])
def test_a_saved_or_pickled_model_carries_on(metric, dtype, tmp_path):
    pieces, path = [piece.astype(dtype) for piece in PIECES], tmp_path / "model.csv"
    model = MiniBatchKMeans(12, metric=metric, reassignment_ratio=0.6, random_state=2**64 - 1)
    learn(model, pieces[:2]).save(path)
    assert path.read_text().startswith("# keymeans model 2\n")
    assert_same_bits(KMeans.load(path).predict(X), model.predict(X))
    copies = [MiniBatchKMeans.load(path), pickle.loads(pickle.dumps(model))]
    learn(model, pieces[2:])
    for copy in copies:
        assert_same_state(learn(copy, pieces[2:]), model)


def test_a_plain_model_is_a_start(tmp_path):
    plain, path = KMeans(12, random_state=0).fit(X), tmp_path / "model.csv"
    plain.save(path)
    assert path.read_text().startswith("# keymeans model 1\n")
    loaded = MiniBatchKMeans.load(path).set_params(random_state=0)
    started = MiniBatchKMeans(12, init=plain.cluster_centers_, random_state=0)
    assert_same_state(learn(loaded, PIECES), learn(started, PIECES))


def test_the_tools_standardized_model_carries_on_in_its_units(bin_dir, tmp_path):
    def tool(*arguments):
        return subprocess.check_output([bin_dir / "keymeans", *arguments], cwd=tmp_path)

    points = X * [1, 10, 100, 1, 1] + 50
    np.save(tmp_path / "x.npy", points)
    tool("fit", "x.npy", "-k", "5", "--standardize", "--model", "m")
    model = MiniBatchKMeans.load(tmp_path / "m")
    labels = model.predict(points)
    means = [points[labels == c].mean(axis=0) for c in range(5)]
    np.testing.assert_allclose(model.partial_fit(points).cluster_centers_, means)
    model.save(tmp_path / "m")
    predicted = tool("predict", "x.npy", "--model", "m", "--labels", "-").split()
    assert list(map(int, predicted)) == model.labels_.tolist()


@pytest.mark.parametrize(
    ("line", "damaged", "cause"),
    [
        ("# seed: 0", "# seed: 18446744073709551616", "the seed"),
        ("# steps: 1", "# steps: 0", "steps"),
        ("# starved: 0.01", "# starved: 2", "starved"),
        ("# weight: 3000", "# weight: -1", "a weight"),
        ("# weight: 3000\n", "", "a weight"),
    ],
)
def test_a_damaged_state_is_refused(line, damaged, cause, tmp_path):
    path = tmp_path / "model.csv"
    MiniBatchKMeans(1, random_state=0).partial_fit(X).save(path)
    path.write_text(path.read_text().replace(line, damaged))
    with pytest.raises(ValueError, match=rf"line \d+: .*{cause}"):
        MiniBatchKMeans.load(path)


def test_a_piece_that_fails_leaves_no_trace():
    model = learn(MiniBatchKMeans(random_state=0), PIECES[:3])
    before = model.cluster_centers_, model.cluster_centers_.copy()
    for bad in (np.full((4, 5), np.nan), X[:, :4]):
        with pytest.raises(ValueError, match="NaN|features"):
            model.partial_fit(bad)
    assert_same_state(learn(model, PIECES[3:]), learn(MiniBatchKMeans(random_state=0), PIECES))
    assert_same_bits(*before)


def test_pieces_of_two_types_meet_in_float64():
    model = learn(MiniBatchKMeans(1), [X[:10].astype("f4"), X[10:20], X[20:30].astype("f2")])
    assert model.cluster_centers_.dtype == np.float64
    np.testing.assert_allclose(model.cluster_centers_[0], X[:30].mean(axis=0), atol=1e-2)


@pytest.mark.gpu
def test_pieces_on_a_gpu_give_the_same_bits():
    torch = pytest.importorskip("torch")
    on_gpu, on_host = (
        learn(MiniBatchKMeans(12, random_state=0).fit(move(X)), map(move, PIECES))
        for move in (lambda rows: torch.tensor(rows, device="cuda"), np.asarray)
    )
    assert on_gpu.cluster_centers_.is_cuda
    assert_same_state(on_gpu, on_host)
