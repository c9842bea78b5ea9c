import os
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from make_model_fixture import FIXTURES, probe_images
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from srm_nb import SRMClassifier, load_model, save_model

FORMAT_1 = FIXTURES / "format-1.npz"


def test_format_1_still_opens():
    model = load_model(FORMAT_1)
    outputs = np.c_[model.decision_function(probe_images()), model.predict_proba(probe_images())]
    np.testing.assert_allclose(outputs, np.loadtxt(FORMAT_1.with_suffix(".txt")), atol=1e-5)
    assert model.predict(probe_images()).tolist() == ["007"] * 4 + ["NA"] * 4 + ["é"] * 4
    assert model.best_params_["local"] and model.path_["capacity"][model.best_index_] == model.capacity_
    assert model.error_interval_[0] <= model.error_estimate_ < model.error_interval_[1]


@pytest.mark.parametrize(
    ("parameters", "relabel"),
    [
        ({"local": True, "beta": 2, "compression": 1}, lambda y: y.astype(str)),
        ({"local": False, "order": 1, "class_weight": {1: 2.0}, "image_shape": (16, 16)}, lambda y: y),
        ({"local": False, "beta": (0, 1), "structure": ["pca", "obd"]}, lambda y: y > 4),
        ({"local": False, "order": 2, "n_landmarks": 30}, lambda y: pd.Series(y.astype(str), dtype=object)),
    ],
    ids=["local", "primal", "two classes", "landmarks"],
)
def test_nothing_is_lost(tmp_path, digits, parameters, relabel):
    images, labels = digits
    model = SRMClassifier(**parameters).fit(images[::25], relabel(labels[::25]))
    save_model(model, tmp_path / "model")
    for copy in (load_model(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert vars(copy).keys() == vars(model).keys() and copy.get_params() == model.get_params()
        pd.testing.assert_frame_equal(copy.path_, model.path_)
        for name in vars(model).keys() - {"path_", "_machine", "_pixel_scale"}:
            np.testing.assert_equal(getattr(copy, name), getattr(model, name), name)
        np.testing.assert_equal(vars(copy._pixel_scale), vars(model._pixel_scale))
        for method in ("predict", "predict_proba", "decision_function"):
            found, expected = (getattr(each, method)(images[3::50]) for each in (copy, model))
            np.testing.assert_array_equal(found, expected, strict=True)


def test_column_names_and_odd_parameters(tmp_path):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3)), columns=["a", "b", "c"])
    model = SRMClassifier(
        order=range(1, 3), gamma=np.array([0, 1e-3, 1e3]), random_state=np.random.RandomState(0)
    )
    save_model(model.fit(X, X["a"] > 0), tmp_path / "model.npz")
    loaded = load_model(tmp_path / "model.npz")
    assert clone(loaded).fit(X, X["a"] > 0).best_params_ == model.best_params_
    with pytest.raises(ValueError, match="feature names"):
        loaded.predict(X[["b", "a", "c"]])


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def no_room(descriptor):
        raise OSError("No space left on device")

    (path := tmp_path / "model.npz").write_bytes(b"old")
    with pytest.raises(NotFittedError):
        save_model(SRMClassifier(), path)
    monkeypatch.setattr(os, "fsync", no_room)
    with pytest.raises(OSError, match="No space"):
        save_model(load_model(FORMAT_1), path)
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == b"old"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "format 2, newer"),
        ({"format_version": None}, "not a model file"),
        ({"weights": None}, "lacks 'weights'"),
        ({"weights": np.zeros((2, 2))}, "damaged: weights"),
        ({"classes": np.array([print] * 3)}, "damaged"),
        ({"header": b"{"}, "damaged"),
    ],
)
def test_other_files_are_refused(tmp_path, change, message):
    with np.load(FORMAT_1, allow_pickle=False) as stored:
        entries = {name: value for name, value in (dict(stored) | change).items() if value is not None}
    np.savez(tmp_path / "model.npz", **entries)
    with pytest.raises(ValueError, match=message):
        load_model(tmp_path / "model.npz")


@given(position=st.integers(-2500, 6000), cut=st.booleans())
def test_damage_is_refused_or_harmless(tmp_path_factory, position, cut):
    content, path = bytearray(FORMAT_1.read_bytes()), tmp_path_factory.mktemp("damage") / "model.npz"
    content[position] ^= 0x11
    path.write_bytes(content[:position] if cut else content)
    try:
        model = load_model(path)
    except ValueError as error:
        assert "model.npz" in str(error)
    else:  # A byte that the archive does not use, such as a date
        np.testing.assert_array_equal(
            model.predict_proba(probe_images()), load_model(FORMAT_1).predict_proba(probe_images())
        )
