"""One hold-out: copies are found, look-alikes are not, and the paper is no feature."""

import warnings

import numpy as np
import pytest
from scipy import ndimage

from benchmarks._gathered import augmented, flanges
from srm_nb import SRMClassifier
from srm_nb.srm._classifier import fitted_of

pytestmark = pytest.mark.filterwarnings("error")


def textures(rng, count):
    "Four grades of grain, so close that one picture hardly tells its own."
    grades = np.arange(count) % 4
    grain = [ndimage.gaussian_filter(rng.normal(size=(32, 32)), 1.5 * 1.12**grade) for grade in grades]
    return np.array([110 + 25 * each / each.std() for each in grain]), grades


def test_flipped_and_turned_copies_give_every_figure_that_their_groups_would():
    originals, grades = textures(rng := np.random.default_rng(0), 48)
    X = np.concatenate([originals, [augmented(image, rng) for image in np.tile(originals, (3, 1, 1))]])
    y, (new, truth) = np.tile(grades, 4), textures(rng, 200)
    found = SRMClassifier().fit(X, y)
    told = SRMClassifier().fit(X, y, groups=np.arange(192) % 48)
    assert found.error_estimate_ == pytest.approx(told.error_estimate_, abs=0.03)
    assert found.error_interval_[1] == pytest.approx(told.error_interval_[1], abs=0.03)
    with warnings.catch_warnings(action="ignore"):
        chances, error = found.predict_proba(new), 1 - found.score(new, truth)
        assert np.allclose(chances, told.predict_proba(new), atol=0.05)
        assert 0.1 < found.error_interval_[0] < error < found.error_interval_[1]
        assert chances.max(axis=1).mean() < 1 - error + 0.1 and not found.accept(new, 0.1).any()


def test_the_interval_holds_for_originals_that_are_easier_than_their_copies(digits):
    rng, originals = np.random.default_rng(0), digits[0][::10]
    noisy = [np.roll(image, rng.choice([-2, 2], 2), (0, 1)) for image in np.tile(originals, (2, 1, 1))]
    X, y = (
        np.concatenate([originals, originals + rng.normal(0, 0.02, originals.shape), noisy]),
        digits[1][::10],
    )
    model = SRMClassifier(views="pixels").fit(X, np.tile(y, 4))
    with warnings.catch_warnings(action="ignore"):
        error = 1 - model.score(digits[0][1::2], digits[1][1::2])
    assert model.error_interval_[0] < error < model.error_estimate_ / 1.5


def test_the_interval_allows_for_the_uneven_classes_of_a_small_random_sample(digits):
    rng = np.random.default_rng(0)
    rows = np.tile(rng.permutation(2000)[:40], 2)
    X, y = digits[0][rows] + rng.normal(0, 0.01, (80, 16, 16)), digits[1][rows]
    with warnings.catch_warnings(action="ignore"):
        found, told = (SRMClassifier(views="pixels").fit(X, y, groups=groups) for groups in (None, rows))
    assert found.error_estimate_ == pytest.approx(told.error_estimate_, abs=0.02)
    assert found.error_interval_[1] > told.error_interval_[1] + 0.02


def test_coarse_digits_are_linked_to_their_turned_copies(digits):
    rng, originals = np.random.default_rng(0), 255 * digits[0][::40]
    X = np.concatenate([originals, [augmented(image, rng) for image in originals]])
    groups = fitted_of(SRMClassifier(views="upright").fit(X, np.tile(digits[1][::40], 2))).evidence.groups
    assert np.mean(groups[:50] == groups[50:]) > 0.95 and len(set(groups)) > 40


@pytest.mark.parametrize("moulds", [1, 3])
@pytest.mark.parametrize("bad", [50, 5])
def test_parts_that_look_alike_are_no_copies(moulds, bad):
    X, pitted = flanges(np.random.default_rng(0), 100)
    for mould in range(1, moulds):  # Each has a bar of its own across the middle
        X[mould::moulds, 32 - 4 * mould : 32 + 4 * mould] = 220
    rows = (pitted == 0) | (np.arange(100) < 2 * bad)
    warnings.filterwarnings("ignore", "Of the 5 pictures outside the commonest class")
    assert fitted_of(SRMClassifier(views="whole").fit(X[rows], pitted[rows])).evidence.groups is None


def test_one_long_video_of_each_object_is_held_out_in_clusters():
    rng, phases = np.random.default_rng(0), np.linspace(0, np.pi, 40)[:, None, None]
    ends = ndimage.gaussian_filter(rng.normal(size=(6, 2, 24, 24)), (0, 0, 2, 2))
    X = np.concatenate([np.cos(phases) * first + np.sin(phases) * last for first, last in ends])
    with pytest.warns(UserWarning, match="near copies.*held out together"):
        model = SRMClassifier(views="whole").fit(X, np.arange(240) // 120)
    assert 6 <= len(set(fitted_of(model).evidence.groups)) <= 24


def on_paper(ink, tints, rng):
    papers = 245 - np.outer(tints, [0, 2, 5]) + rng.normal(0, 3, (len(ink), 3))
    return papers[:, None, None] * (1 - 0.8 * ink[..., None]) + rng.normal(0, 2, (*ink.shape, 1))


def test_marks_are_read_alike_on_any_paper(digits):
    rng, ink, labels = np.random.default_rng(0), np.pad(digits[0], ((0, 0), (2, 2), (2, 2))), digits[1]
    with pytest.warns(UserWarning, match="background alone.*only the shapes of the ink"):
        model = SRMClassifier().fit(on_paper(ink[::40], labels[::40], rng), labels[::40])
    error = 1 - model.score(on_paper(ink[1::10], rng.integers(10, size=200), rng), labels[1::10])
    plain = SRMClassifier().fit(ink[::40], labels[::40])
    assert error == pytest.approx(1 - plain.score(ink[1::10], labels[1::10]), abs=0.03)
    assert model.error_interval_[0] <= error <= model.error_interval_[1]
    SRMClassifier().fit(on_paper(ink[::40], rng.integers(10, size=50), rng), labels[::40])  # No warning


def test_graded_backgrounds_behind_objects_get_a_warning():
    rng, labels = np.random.default_rng(0), np.arange(60) % 6
    discs = np.hypot(*np.indices((20, 20)) - 9.5) < rng.uniform(5, 8, (60, 1, 1))
    with pytest.warns(UserWarning, match="background alone.*too optimistic"):
        SRMClassifier().fit(on_paper(discs * rng.uniform(0.6, 1, discs.shape), labels, rng), labels)
