"""Near copies, few examples, strangers and rare classes."""

import io

import numpy as np
import pytest
from make_model_fixture import FIXTURES, probe_images
from PIL import Image
from scipy import ndimage

from srm_nb import SRMClassifier, certify, load_model
from srm_nb.engine._budget import BUDGET

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def padded(digits):
    return 255 * np.pad(digits[0], ((0, 0), (4, 4), (4, 4))), digits[1]


@pytest.fixture(scope="module")
def model(digits):
    return SRMClassifier().fit(digits[0][::5], digits[1][::5])


def as_jpeg(image):
    Image.fromarray(np.uint8(image)).save(file := io.BytesIO(), "JPEG", quality=70)
    return np.asarray(Image.open(file))


@pytest.mark.parametrize("local", ["auto", False])
@pytest.mark.parametrize(("step", "draws"), [(20, 1), (67, 4)])
def test_copies_saved_again_are_held_out_together(padded, local, step, draws):
    intervals, new = [], (padded[0][1::5], padded[1][1::5])
    for start in range(draws):
        X, y = (part[start::step] for part in padded)
        once = SRMClassifier(local=local).fit(X, y)
        twice = SRMClassifier(local=local).fit(np.r_[X, list(map(as_jpeg, X))], np.r_[y, y])
        intervals.append([twice.error_interval_, once.error_interval_])
        assert twice.score(*new) == pytest.approx(once.score(*new), abs=0.03)
    np.testing.assert_allclose(*np.mean(intervals, axis=0), atol=0.05)


def test_frames_of_a_turning_object_are_held_out_together(padded):
    X, y = (part[::67] for part in padded)
    frames = np.concatenate(
        [ndimage.rotate(X, angle, (1, 2), reshape=False, order=1) for angle in range(-30, 31, 5)]
    )
    found = SRMClassifier(views="polynomial(upright, local_units(2, 1.25), order=2)").fit(
        frames, np.tile(y, 13)
    )
    assert certify(frames, np.tile(y, 13)).trials <= 30
    grouped = SRMClassifier(views="polynomial(upright, local_units(2, 1.25), order=2)").fit(
        frames, np.tile(y, 13), groups=np.arange(390) % 30
    )
    assert grouped.error_estimate_ > grouped.known_group_error_
    assert found.error_interval_ == pytest.approx(grouped.error_interval_, abs=0.03)


def test_copies_of_one_image_a_class_get_a_warning(padded):
    X, y = (part[::200] for part in padded)
    with pytest.warns(UserWarning, match="optimistic"):
        SRMClassifier().fit(np.r_[X, list(map(as_jpeg, X))], np.r_[y, y])
    with pytest.raises(ValueError, match="near copies"):
        certify(np.r_[X, list(map(as_jpeg, X))], np.r_[y, y])


def test_copies_in_a_set_too_large_to_link_get_a_warning(monkeypatch):
    monkeypatch.setattr(BUDGET, "checked_for_copies", 200)
    rng = np.random.default_rng(0)
    X = np.tile(rng.normal(size=(200, 30)), (2, 1)) + rng.normal(0, 0.01, (400, 30))
    with pytest.warns(UserWarning, match="optimistic"):
        SRMClassifier(order=1).fit(X, np.arange(400) % 2)


@pytest.mark.parametrize("features", [1, 2, 5, 30])
def test_independent_points_are_no_copies(features):
    for seed in range(5):
        y = np.arange(90) % 3
        X = np.random.default_rng(seed).normal(size=(90, features)) + 30 * y[:, None]
        assert len(SRMClassifier(order=1).fit(X, y).path_) == 50
        assert certify(X, y).trials == 90 - 90 // 4  # All but the warm-up


@pytest.mark.parametrize("structure", ["weight_decay", "obd"])
def test_two_examples_a_class_are_not_judged_as_one(digits, structure):
    rng, found = np.random.default_rng(0), []
    for _ in range(15):
        train = rng.permuted(np.arange(0, 2000, 2).reshape(10, 100), axis=1)[:, :2].ravel()
        model = SRMClassifier(
            structure, views="polynomial(upright, local_units(2, 1.25), order=2)", gamma=1e-3
        )
        model.fit(digits[0][train], digits[1][train])
        error = np.mean(model.decision_function(digits[0][1::10]).argmax(axis=1) != digits[1][1::10])
        found.append(
            [model.error_estimate_, error, model.error_interval_[0] <= error <= model.error_interval_[1]]
        )
    estimate, error, covered = np.mean(found, axis=0)
    assert estimate == pytest.approx(error, rel=0.5) and covered > 0.9


def test_strangers_are_refused_and_named(model, digits):
    ordinary = digits[0][1::10]
    assert model.accept(ordinary, 0.02).mean() > 0.9
    batches = {
        "transposed": ordinary.mT,
        "look transposed": digits[0][1::2].mT,
        "unfamiliar": np.concatenate([ordinary[:, :, ::2], ordinary[::-1, :, ::2]], axis=2),
        "unlike": np.zeros((10, 16, 16)),
    }
    for cause, batch in batches.items():
        with pytest.warns(UserWarning) as said:
            assert model.accept(batch, 0.02).mean() <= 0.05
        assert any(cause in str(each.message) for each in said)


def test_the_target_error_is_met(digits):
    model = SRMClassifier(local=False, order=1, beta=1).fit(digits[0][::2], digits[1][::2])
    wrong, accepted = model.predict(digits[0][1::2]) != digits[1][1::2], model.accept(digits[0][1::2], 0.02)
    assert wrong[accepted].mean() < 0.02 < wrong.mean() / 2 and accepted.mean() > 0.6
    with pytest.warns(UserWarning, match="0.1% is out of reach"):
        kept = digits[0][1::2][model.accept(digits[0][1::2], 0.001)]
    assert all((digits[0][::2] == image).all(axis=(1, 2)).any() for image in kept)  # Those have their labels
    with pytest.raises(ValueError, match="target_error must lie between 0 and 1"):
        model.accept(digits[0][1::2], 2)


def test_a_rare_class_is_shown_and_not_suspected():
    rng, y = np.random.default_rng(0), np.arange(1000) < 50
    X = rng.normal(size=(1000, 4)) + 1.2 * y[:, None]
    plain, balanced = SRMClassifier().fit(X, y), SRMClassifier(class_weight="balanced").fit(X, y)
    rare, missed = plain.class_report_.loc[True], np.sum(plain.loo_decision_function_[:50] <= 0)
    assert plain.baseline_error_ == pytest.approx(0.05) and balanced.baseline_error_ == pytest.approx(0.5)
    assert rare["recall_low"] < rare["recall"] == 1 - missed / 50 < rare["recall_high"] < 0.8
    assert plain.suspects_["label"].sum() < missed * 0.6 and balanced.class_report_["recall"][True] > 0.8


def test_a_format_1_model_says_what_needs_a_new_fit():
    model = load_model(FIXTURES / "format-1.npz")
    assert model.class_report_["examples"].tolist() == [8] * 3 and model.baseline_error_ == pytest.approx(
        2 / 3
    )
    with pytest.raises(ValueError, match="Fit it again"):
        model.familiarity(probe_images())
    with pytest.warns(UserWarning, match="Fit it again"):
        assert model.accept(probe_images(), 0.2).any()
