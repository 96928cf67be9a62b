"""Scripts that follow the manual of 0.1.0."""

import numpy as np
import pandas as pd
import pytest

import keymeans
from keymeans import BatchedKMeans, KMeans

X = np.random.default_rng(0).normal(size=(1000, 32)).astype(np.float32)


def test_fit_predict_save_and_load(tmp_path):
    model = KMeans(n_clusters=16, random_state=0).fit(X)
    assert model.n_iter_ >= 1 and model.inertia_ == -model.score(X)
    assert model.transform(X).argmin(axis=1).tolist() == model.labels_.tolist()
    model.save(tmp_path / "model.csv")
    assert (KMeans.load(tmp_path / "model.csv").predict(X) == model.labels_).all()
    keymeans.release_memory()


SAVED = """\
# keymeans model 1
# clusters: 3
# type: float64
# metric: euclidean
# scaling: standardized
# mean: 2016.6666666666667,4.875
# scale: 781.9136070493267,3.417936755802639
# standardized: -0.7247177457431289,-1.024009585331865
# standardized: 0.02131522781597429,0.9874378144271555
# standardized: 1.3854898080383342,-0.9142942726177365
mass,width
1450,1.375
2033.3333333333333,8.25
3100,1.75
# end
"""


def test_a_model_that_it_saved(tmp_path):
    (tmp_path / "model.csv").write_text(SAVED)
    model = KMeans.load(tmp_path / "model.csv")
    table = pd.DataFrame(
        {"width": [1.5, 1.25, 1.75, 7.5, 8, 9.25], "mass": [1000, 1900, 3100, 1200, 2000, 2900]}
    )[model.feature_names_in_]
    assert model.predict(table).tolist() == [0, 0, 2, 1, 1, 1]
    assert model.score(table) == -3.170397762294648


def test_every_added_parameter():
    model = KMeans(
        16,
        init="scalable",
        metric="cosine",
        refine=True,
        max_samples=0.5,
        device="cuda" if keymeans.gpu_count() else "cpu",
        engine="fused",
        n_threads=2,
        memory_limit="512M",
    )
    assert (model.fit_predict(X) == model.predict(4 * X)).all()


def test_product_quantisation():
    slices = X.reshape(len(X), 4, 8).swapaxes(0, 1)
    quantizer = BatchedKMeans(n_clusters=16, random_state=0).fit(slices)
    assert quantizer.cluster_centers_.shape == (4, 16, 8)
    assert (quantizer.predict(slices) == quantizer.labels_).all()


@pytest.mark.parametrize(
    ("init", "inertia", "iterations"),
    [("k-means++", 5923844.594839585, 8), ("random", 6060011.497947044, 9)],
)
def test_the_former_defaults_give_the_former_bits(init, inertia, iterations):
    points = (np.arange(6000) ** 2 % 251).reshape(-1, 3)
    model = KMeans(9, init=init, random_state=5, tol=1e-4, refine=False).fit(points)
    assert (model.inertia_, model.n_iter_) == (inertia, iterations)
