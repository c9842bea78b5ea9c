"""A real cluster of worker processes on loopback."""

import os
import uuid
from functools import partial

import dask.array as da
import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, get_task_stream

from srm_nb import SRMClassifier
from srm_nb.experiments._figure_1 import figure_1_paths
from srm_nb.stepwise import ToyModel, simulate_learning_curve

LANDMARKS = {"views": "polynomial(upright, local_units(2, 1.25), order=2)", "n_landmarks": 150}


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        yield client


def assert_same_model(on_cluster, in_memory, new):
    np.testing.assert_allclose(on_cluster.decision_function(new), in_memory.decision_function(new), atol=1e-6)
    np.testing.assert_allclose(on_cluster.loo_decision_function_, in_memory.loo_decision_function_, atol=1e-6)
    assert on_cluster.error_interval_ == pytest.approx(in_memory.error_interval_)


@pytest.mark.parametrize(
    ("parameters", "solver"),
    [
        ({"local": False, "order": 1, "beta": [0, 1]}, "primal"),
        ({"local": False, "order": 1, "beta": 0, "structure": "obd"}, "primal"),
        ({"local": False, "order": 2, "beta": 1}, "dual"),
        (LANDMARKS, "nystrom"),
    ],
)
def test_same_model_as_in_memory(client, digits, parameters, solver):
    X, y, new = digits[0][::3], digits[1][::3], digits[0][1::20]
    model = SRMClassifier(**parameters).fit(
        da.from_array(X, chunks=(250, 8, 16)), da.from_array(y, chunks=100)
    )
    assert model.solver_ == solver
    assert_same_model(model, SRMClassifier(**parameters).fit(X, y), new)


@pytest.mark.parametrize("classes", [2, 10])
def test_predictions_stay_on_the_cluster(client, digits, classes):
    X, y = digits[0][::10], np.array(list("abcdefghij"))[digits[1][::10] % classes]
    model = SRMClassifier(local=False).fit(X, y)
    for method in [model.predict, model.decision_function, model.predict_proba]:
        lazy, expected = method(da.from_array(X, chunks=(70, 5, 16))), method(X)
        assert isinstance(lazy, da.Array) and lazy.shape == expected.shape
        pd.testing.assert_frame_equal(pd.DataFrame(lazy.compute()), pd.DataFrame(expected))


def test_a_worker_killed_during_the_fit(client, digits, tmp_path):
    X, y = digits[0][::3], digits[1][::3]

    def read_or_die(chunk, block_id=None):
        if block_id[0] == 1:
            (tmp_path / f"{uuid.uuid4()}.read").touch()
            if len(list(tmp_path.glob("*.read"))) == 4:  # the pass that adds up the moments
                (tmp_path / "killed").touch()
                os.kill(os.getpid(), 9)
        return chunk

    fragile = da.from_array(X, chunks=(250, 16, 16)).map_blocks(read_or_die, meta=X[:0])
    model = SRMClassifier(**LANDMARKS).fit(fragile, y)
    assert (tmp_path / "killed").exists()
    assert_same_model(model, SRMClassifier(**LANDMARKS).fit(X, y), digits[0][1::20])


def test_repeated_splits_through_joblib(client, digits):
    X, y = digits[0][::20, ::2, ::2], digits[1][::20]
    with joblib.parallel_config(backend="dask"):
        on_cluster = figure_1_paths(X, y, splits=3)
    with joblib.parallel_config(backend="sequential"):
        pd.testing.assert_frame_equal(on_cluster, figure_1_paths(X, y, splits=3))


def test_gibbs_simulations_through_joblib(client):
    simulate = partial(simulate_learning_curve, ToyModel(0.5, 0.1, 0.5), [1, 2], n_inputs=10, n_sets=3)
    client.wait_for_workers(2)  # An earlier test kills one, and with a single worker joblib stays at home
    with joblib.parallel_config(backend="dask"), get_task_stream() as stream:
        on_cluster = simulate(n_jobs=-1)
    assert stream.data
    pd.testing.assert_frame_equal(on_cluster, simulate())


@pytest.mark.parametrize("n_groups", [10, 60])
def test_groups_on_the_cluster(client, digits, n_groups):
    X, y, groups = digits[0][::3, ::3, ::3], digits[1][::3], np.arange(667) % n_groups
    X = X + np.random.default_rng(0).normal(0, 0.1, X.shape)
    on_cluster, in_memory = (SRMClassifier(local=False, order=1, beta=0, gamma=0.01) for _ in range(2))
    on_cluster.fit(lazy := da.from_array(X, chunks=(250, 6, 6)), y, groups=da.from_array(groups, chunks=100))
    assert_same_model(on_cluster, in_memory.fit(X, y, groups=groups), X)
    np.testing.assert_allclose(on_cluster.familiarity(lazy).compute(), in_memory.familiarity(X), atol=1e-6)
    np.testing.assert_array_equal(on_cluster.accept(lazy, 0.2).compute(), in_memory.accept(X, 0.2))


def test_scoring_labels_of_unknown_chunk_sizes(client, digits):
    images, labels = (part[:600:5] for part in digits)
    model = SRMClassifier(local=False, order=1, beta=0).fit(images[::2], labels[::2])
    X, y, keep = da.from_array(images, chunks=50), da.from_array(labels, chunks=50), labels > 0
    assert model.score(X[y > 0], y[y > 0], y[y > 0]) == model.score(images[keep], labels[keep], labels[keep])
