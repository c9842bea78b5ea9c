from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage

from srm_nb import SRMClassifier
from srm_nb.pictures._local_units import FEATURES, local_units, plain_pooled_units, pooled_units
from srm_nb.pictures._upright import find_frames, find_ink, resample, upright

# Few grey levels make ties, symmetries and blank images common.
small_images = arrays(np.uint8, array_shapes(min_dims=3, max_dims=3, max_side=12), elements=st.integers(0, 3))
both_views = pytest.mark.parametrize("normalise", [False, True])


@given(small_images, st.floats(0, 20), st.floats(1, 1.5))
def test_kernel_equals_numpy(images, beta, margin):
    expected = plain_pooled_units(images / 3, beta, margin)
    np.testing.assert_allclose(pooled_units(images / 3, beta, margin), expected, atol=1e-7)


@both_views
@given(small_images, st.sampled_from([1e-100, 0.1, 255, -1 / 3, -1e100]), st.floats(-10, 10))
def test_scale_offset_and_polarity_do_not_matter(normalise, images, scale, offset):
    given_as, changed = (local_units(X, 2, normalise) for X in (images, scale * (images + offset)))
    assert np.isfinite(given_as).all()
    np.testing.assert_allclose(changed @ changed.T, given_as @ given_as.T, atol=1e-6)
    if normalise or scale > 0:
        np.testing.assert_allclose(changed, given_as, atol=1e-6)


def test_polarity_does_not_matter_where_ink_and_paper_tie():
    halves = np.zeros((1, 10, 10))
    halves[..., 5:] = 0.3
    np.testing.assert_allclose(upright(0.7 - halves), upright(halves), atol=1e-12)


@both_views
def test_each_image_is_transformed_alone_and_left_unchanged(digits, normalise):
    images = 1 - digits[0][:600]
    before = images.copy()
    together = local_units(images, 2, normalise)
    np.testing.assert_array_equal(images, before)
    np.testing.assert_allclose(local_units(images[[599, 3]], 2, normalise), together[[599, 3]], atol=1e-8)


@both_views
@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint8, np.float16, np.float32])
def test_any_real_type(digits, dtype, normalise):
    images = digits[0][::200]
    expected = local_units(images, 2, normalise)
    np.testing.assert_allclose(
        local_units(np.asfortranarray(images, dtype), 2, normalise), expected, atol=1e-8
    )


@both_views
@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (300, 2), (8, 8), (40, 90), (600, 600)])
def test_any_size(shape, normalise):
    images = np.random.default_rng(0).random((2, *shape))
    images[0] = 7
    features = local_units(images, 2, normalise)
    assert features.shape == (2, FEATURES)
    np.testing.assert_allclose(np.linalg.norm(features, axis=1), [0, shape != (1, 1)])
    assert local_units(images[:0], 2, normalise).shape == (0, FEATURES)


def test_a_digit_is_recognised_anywhere_on_a_large_noisy_page(digits):
    images = digits[0][::200]
    pages = np.pad(ndimage.zoom(images, (1, 6, 6), order=1), ((0, 0), (10, 90), (140, 20)))
    pages += np.random.default_rng(0).normal(0, 0.05, pages.shape)
    similarity = local_units(200 - 150 * pages, 2, True) @ local_units(images, 2, True).T
    assert similarity.argmax(axis=1).tolist() == list(range(10))


def test_shrinking_keeps_thin_strokes():
    ink = np.zeros((8, 256, 256))
    for k in range(8):
        ink[k, :, 120 + k] = 1
    centre, side = np.full(8, 127.5), np.full(8, 256.0)
    frames = replace(find_frames(ink), row=centre, column=centre, height=side, width=side, slant=np.zeros(8))
    np.testing.assert_allclose(resample(ink, frames)[:, 16].sum(axis=1), 1 / 8)


def test_a_dash_is_not_set_on_end():
    dash = np.zeros((1, 20, 20))
    dash[0, 9, 2:10] = dash[0, 10, 10:18] = 1
    frames = find_frames(find_ink(dash))
    assert frames.slant == 1
    assert frames.width > 2 * frames.height


def test_without_normalising_position_and_fine_texture_count():
    bars = np.zeros((2, 64, 64))
    bars[0, 20:44, 10:14] = bars[1, 20:44, 50:54] = 1
    assert np.vecdot(*local_units(bars, 2, True)) > 0.999
    assert np.vecdot(*local_units(bars, 2, False)) < 0.1
    stripes = np.tile(np.arange(256) % 4 < 2, (256, 1))
    assert np.vecdot(*local_units(np.array([stripes, stripes.T]), 2, False)) < 0.2


@pytest.mark.parametrize(
    ("images", "beta", "cause"),
    [
        (np.full((1, 4, 4), np.nan), 2, "finite"),
        (np.ones((4, 4)), 2, "shape"),
        (np.ones((1, 0, 4)), 2, "shape"),
        (np.ones((1, 4, 4)), -1, "beta"),
    ],
)
def test_bad_input_is_named(images, beta, cause):
    with pytest.raises(ValueError, match=cause):
        local_units(images, beta, True)


def noisy_bars(kind, labels, rng):
    r, c = np.mgrid[-12:12, -16:16]
    jitter = rng.normal(0, 1, (len(labels), 1, 1))
    side = 2 * labels[:, None, None] - 1
    patterns = {
        "position": np.abs(c - 5 * side - jitter) < 2,
        "slant": np.abs(c - 0.3 * side * r - 3 * jitter) < 2,
        "brightness": (np.abs(c) < 2) * (1 + side / 2),
        "texture": np.sin((1.5 + 0.3 * side) * c + 10 * jitter),
    }
    return patterns[kind] + rng.normal(0, 0.01, (len(labels), *r.shape))


@pytest.mark.parametrize("kind", ["position", "slant", "brightness", "texture"])
def test_the_default_search_learns_what_normalising_removes(kind):
    labels = np.arange(200) % 2
    images = noisy_bars(kind, labels, np.random.default_rng(0))
    assert SRMClassifier().fit(images[:60], labels[:60]).score(images[60:], labels[60:]) >= 0.98


def test_the_default_search_halves_the_error_of_the_papers_classifier(digits):
    images, labels = digits
    train = np.arange(len(labels)) % 10 < 3
    ours, papers = (
        1 - model.fit(images[train], labels[train]).score(images[~train], labels[~train])
        for model in (SRMClassifier(), SRMClassifier(local=False))
    )
    assert ours < min(0.015, papers / 2)


def test_features_are_those_that_saved_models_expect(digits):
    projection = np.cos(np.arange(FEATURES))
    values = [local_units(digits[0][[0, 1000]], 2, normalise) @ projection for normalise in (False, True)]
    np.testing.assert_allclose(values, [[-1.190504582, -0.90084228], [-1.047365884, -0.657903342]], atol=1e-7)
