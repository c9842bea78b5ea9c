import os
import pickle
from dataclasses import fields, is_dataclass

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from make_model_fixture import FIXTURES, probe_images
from make_release_fixture import CASES, DIGITS, answers
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from srm_nb import SRMClassifier, load_model, save_model
from srm_nb.io._migrations import FORMAT_VERSION
from srm_nb.srm._classifier import fitted_of

UPRIGHT_UNITS = "polynomial(upright, local_units(beta=2.0, margin=1.25), order=2, compression=3.0)"
FORMAT_1, FORMAT_2 = FIXTURES / "format-1.npz", FIXTURES / "format-2.npz"


def assert_same(found, expected, place="model"):
    if is_dataclass(expected):
        assert type(found) is type(expected), place
        for field in fields(expected):
            assert_same(getattr(found, field.name), getattr(expected, field.name), f"{place}.{field.name}")
    elif isinstance(expected, tuple):
        for k, pair in enumerate(zip(found, expected, strict=True)):
            assert_same(*pair, f"{place}.{k}")
    else:
        np.testing.assert_equal(found, expected, place)


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_every_format_still_opens_and_saves_again(tmp_path, version):
    model = load_model(path := FIXTURES / f"format-{version}.npz")
    save_model(model, tmp_path / "again.npz")
    assert_same(fitted_of(load_model(tmp_path / "again.npz")), fitted_of(model))
    outputs = np.c_[model.decision_function(probe_images()), model.predict_proba(probe_images())]
    np.testing.assert_allclose(outputs, np.loadtxt(path.with_suffix(".txt")), atol=1e-5)
    assert model.predict(probe_images()).tolist() == ["007"] * 4 + ["NA"] * 4 + ["é"] * 4
    assert model.best_params_["views"] == model.path_["views"][0] == UPRIGHT_UNITS
    assert version > 3 or model.views == [UPRIGHT_UNITS]
    assert model.path_["local"].all() and model.path_["capacity"][model.best_index_] == model.capacity_
    assert model.error_interval_[0] <= model.error_estimate_ < model.error_interval_[1]


def test_format_1_opens_whole():
    model = load_model(FORMAT_1)
    with np.load(FORMAT_1) as stored:
        np.testing.assert_array_equal(model.loo_decision_function_, stored["loo_decision_function"])
        np.testing.assert_array_equal(
            fitted_of(model).held_out.predicted, stored["held_out_scores"].argmax(axis=1)
        )
        for name in (name for name in stored if name.startswith("path.") and name != "path.normalise"):
            np.testing.assert_array_equal(model.path_[name.removeprefix("path.")], stored[name])
    assert model.get_params() == SRMClassifier(views=[UPRIGHT_UNITS]).get_params()
    with pytest.raises(ValueError, match="Fit it again"):
        model.familiarity(probe_images())


@pytest.mark.parametrize(
    ("parameters", "relabel"),
    [
        ({"local": True, "beta": 2, "compression": 1}, lambda y: y.astype(str)),
        ({"local": False, "order": 1, "class_weight": {1: 2.0}, "image_shape": (16, 16)}, lambda y: y),
        ({"local": False, "beta": (0, 1), "structure": ["pca", "obd"]}, lambda y: y > 4),
        ({"local": False, "order": 2, "n_landmarks": 30}, lambda y: pd.Series(y.astype(str), dtype=object)),
        (
            {"views": ["polynomial(upright)", "polynomial(smooth(1))"], "order": 2, "crop": True},
            lambda y: np.arange(80) // 2,
        ),
    ],
    ids=["local", "primal", "two classes", "landmarks", "many classes"],
)
def test_nothing_is_lost(tmp_path, digits, parameters, relabel):
    images, labels = digits
    model = SRMClassifier(**parameters).fit(images[::25], relabel(labels[::25]))
    save_model(model, tmp_path / "model")
    for copy in (load_model(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert vars(copy).keys() == vars(model).keys() and copy.get_params() == model.get_params()
        pd.testing.assert_frame_equal(copy.path_, model.path_)
        assert_same(fitted_of(copy), fitted_of(model))
        np.testing.assert_array_equal(copy.loo_decision_function_, model.loo_decision_function_)
        np.testing.assert_allclose(
            *(
                fitted_of(each).novelty.leverage(fitted_of(each).preparation(images[3::50]))
                for each in (copy, model)
            )
        )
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
        ({"format_version": FORMAT_VERSION + 1}, f"format {FORMAT_VERSION + 1}, newer"),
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


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"upright"', b'"warp"', "stage 'warp', newer"),
        (b'["sharpness"', b'["colour", 1], ["sharpness"', "field 'colour', newer"),
        (b'["sharpness"', b'["classes"', "damaged.*sharpness"),
        (b"model.machine.weights", b"model.machine.intercept", "damaged: weights"),
        (b"model.machine.weights", b"gone", "lacks 'gone'"),
    ],
)
def test_a_header_that_is_newer_or_damaged(tmp_path, old, new, message):
    with np.load(FORMAT_2) as stored:
        np.savez(
            tmp_path / "model.npz", **dict(stored) | {"header": stored["header"].item().replace(old, new)}
        )
    with pytest.raises(ValueError, match=message):
        load_model(tmp_path / "model.npz")


@pytest.mark.parametrize("fixture", [FORMAT_1, FORMAT_2], ids=["1", "2"])
@given(position=st.integers(-2500, 6000), cut=st.booleans())
def test_damage_is_refused_or_harmless(tmp_path_factory, fixture, position, cut):
    content, path = bytearray(fixture.read_bytes()), tmp_path_factory.mktemp("damage") / "model.npz"
    content[position] ^= 0x11
    path.write_bytes(content[:position] if cut else content)
    try:
        model = load_model(path)
    except ValueError as error:
        assert "model.npz" in str(error)
    else:  # A byte that the archive does not use, such as a date
        np.testing.assert_array_equal(
            model.predict_proba(probe_images()), load_model(fixture).predict_proba(probe_images())
        )


@pytest.mark.filterwarnings("ignore:The images are grey")
@pytest.mark.parametrize("version", range(2, FORMAT_VERSION + 1))
def test_a_stored_blend_of_every_view_keeps_its_meaning(version):
    model = load_model(path := FIXTURES / f"format-{version}-views.npz")
    outputs = np.c_[model.decision_function(probe_images()), model.predict_proba(probe_images())]
    np.testing.assert_allclose(outputs, np.loadtxt(path.with_suffix(".txt")), rtol=1e-3, atol=1e-3)
    assert model.n_unlabelled_ > 0


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("case", sorted(path.stem for path in FIXTURES.glob("4282db6/*.npz")))
def test_a_released_model_answers_as_it_did(case, tmp_path):
    path, features = FIXTURES / "4282db6" / f"{case}.npz", CASES[case][0].get("features")
    save_model(model := load_model(path, features), tmp_path / "again.npz")
    expected, again = np.loadtxt(path.with_suffix(".txt")), load_model(tmp_path / "again.npz", features)
    assert_same(fitted_of(again), fitted_of(model))
    # Patches are matched in single precision, which processors round differently.
    np.testing.assert_allclose(
        answers(case, model), expected, atol=1e-4 if case in ("blend", "colour") else 1e-8
    )
    if case == "pool":
        assert np.array_equal(
            fitted_of(again).pool.places(fitted_of(again).preparation(DIGITS[1:3])) >= 0, [True, False]
        )


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("case", CASES)
def test_every_kind_of_model_of_format_3_answers_as_it_did(case, tmp_path):
    if case == "network" and "SRM_NB_DOWNLOAD" not in os.environ:
        pytest.skip("only in make test-pretrained")
    path = FIXTURES / "ca283fd" / f"{case}.npz"
    features = CASES[case][0]["features"] if case == "features" else None
    save_model(model := load_model(path, features), tmp_path / "again.npz")
    assert_same(fitted_of(load_model(tmp_path / "again.npz", features)), fitted_of(model))
    np.testing.assert_allclose(answers(case, model), np.loadtxt(path.with_suffix(".txt")), atol=1e-3)
