"""Textures, objects at any angle, and pictures as instruments make them."""

import struct
import zlib

import numpy as np
import pytest
import tifffile
from scipy import ndimage
from test_cli import run

from srm_nb import SRMClassifier, load_model, read_dataset, save_model
from srm_nb.app._report import summary


def save_tiffs(folder, pictures, labels, **options):
    for k, (picture, label) in enumerate(zip(pictures, labels, strict=True)):
        (folder / str(label)).mkdir(parents=True, exist_ok=True)
        tifffile.imwrite(folder / str(label) / f"{k}.tif", picture, **options)
    return folder


def test_grades_of_grain_under_uneven_light(tmp_path):
    def photographs():
        grain = np.array(
            [ndimage.gaussian_filter(rng.normal(size=(48, 48)), 0.6 * 1.5**grade) for grade in grades]
        )
        grain /= grain.std(axis=(1, 2), keepdims=True)
        return grain * rng.uniform(10, 30, (90, 1, 1)) + rng.uniform(90, 160, (90, 1, 1))

    rng, grades = np.random.default_rng(0), np.arange(90) % 3
    X, more = photographs(), photographs()
    model = SRMClassifier().fit(np.r_[X[:45], more[:45]], grades)
    assert model.score(X[45:], grades[45:]) == 1 and model.suspects_.empty
    save_model(model, tmp_path / "model.npz")
    assert np.array_equal(load_model(tmp_path / "model.npz").predict_proba(X), model.predict_proba(X))


def test_the_search_finds_the_symmetry_and_a_6_is_no_9(digits):
    def enlarged(images):
        return np.pad(np.kron(images, np.ones((2, 2))), ((0, 0), (7, 7), (7, 7)))

    def with_nines(sixes):
        return np.concatenate([sixes, sixes[:, ::-1, ::-1]]), np.repeat([6, 9], len(sixes))

    large, rng = enlarged(digits[0][::10]), np.random.default_rng(0)
    rows = np.flatnonzero(np.isin(labels := digits[1][::10], [0, 1, 3, 4]))
    turned = np.array([ndimage.rotate(x, rng.uniform(0, 360), reshape=False, order=1) for x in large[rows]])
    model = SRMClassifier().fit(turned[::2], labels[rows][::2])
    assert (
        "scattering_rotations" in model.best_params_["views"]
        and model.score(turned[1::2], labels[rows][1::2]) > 0.85
    )
    sixes = enlarged(digits[0][digits[1] == 6])
    model = SRMClassifier().fit(*with_nines(sixes[1::5]))
    assert "_" not in model.best_params_["views"] and model.score(*with_nines(sixes[::5])) == 1


@pytest.mark.filterwarnings("ignore:The images")
@pytest.mark.parametrize(("symmetry", "ignores_turns"), [("flips", False), ("rotations", True)])
def test_a_named_symmetry_is_exact(digits, symmetry, ignores_turns):
    model, new = SRMClassifier(symmetry=symmetry).fit(digits[0][::40], digits[1][::40]), digits[0][1::200]
    upright, mirrored, turned = (
        model.decision_function(X) for X in (new, new[:, ::-1], np.rot90(new, axes=(1, 2)))
    )
    assert (
        np.allclose(upright, mirrored, atol=1e-3) and np.allclose(upright, turned, atol=1e-3) == ignores_turns
    )


def test_stains_as_pages_or_as_an_array(tmp_path, capsys):
    rng, stain = np.random.default_rng(0), np.arange(40) % 4
    cells = rng.poisson(100 + 60 * np.eye(4)[stain][:, :, None, None], (40, 4, 20, 20)).astype(np.uint16)
    folder = save_tiffs(tmp_path / "train", cells[:20], stain[:20], photometric="minisblack")
    assert read_dataset(folder).images.shape == (20, 20, 20, 4)
    assert run(capsys, "fit", folder, "--out", tmp_path / "model.npz")[0] == 0
    new = save_tiffs(tmp_path / "new", cells[20:], stain[20:], photometric="minisblack")
    assert " 0 of 20 images" in run(capsys, "evaluate", tmp_path / "model.npz", new)[1]
    last = np.moveaxis(cells, 1, 3)
    assert SRMClassifier().fit(last[:20], stain[:20]).score(last[20:], stain[20:]) == 1


def test_16_bits_a_colour_are_all_kept(tmp_path):
    values = np.random.default_rng(0).integers(1024, size=(6, 5, 3), dtype=np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", values)
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in values)
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", 5, 6, 16, 2, 0, 0, 0), b"IDAT" + zlib.compress(rows), b"IEND"]
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    (tmp_path / "b.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))
    np.testing.assert_allclose(257 * np.asarray(read_dataset(tmp_path).images), [values] * 2, rtol=1e-5)


def test_floats_share_one_scale_that_the_model_keeps(tmp_path):
    level = np.tile([100, 300], 10)
    cells = np.random.default_rng(0).normal(level[:, None, None], 10, (20, 12, 12)).astype(np.float32)
    cells[:2, 0, 0] = 600
    train = read_dataset(save_tiffs(tmp_path / "train", cells[:10], level[:10]))
    assert np.allclose(np.median(train.images, axis=(1, 2)) / train.labels, 1 / 257, rtol=0.05)
    new = read_dataset(save_tiffs(tmp_path / "new", cells[10:], level[10:]))
    assert SRMClassifier().fit(train.images, train.labels).score(new.images, new.labels) == 1


def test_a_scale_bar_changes_no_answer(digits):
    plain = [
        np.pad(np.kron(x, np.ones((2 + k % 3,) * 2)), ((4, 14), (4, 40)))
        for k, x in enumerate(digits[0][::20])
    ]
    barred, labels = [picture.copy() for picture in plain], digits[1][::20]
    for picture in barred:
        picture[-5:-3, 4:70] = 1
    without, with_bar = (
        SRMClassifier(views="upright + centred").fit(X[::2], labels[::2]).predict(X[1::2])
        for X in (plain, barred)
    )
    assert np.mean(without != with_bar) <= 0.02 and np.mean(with_bar == labels[1::2]) > 0.85


def test_a_background_that_tells_the_class_is_named_and_ignored(digits):
    rng, ink, labels = (
        np.random.default_rng(0),
        np.pad(digits[0][:400:4], ((0, 0), (5, 5), (5, 5))),
        digits[1][:400:4],
    )
    papers = np.array([[240, 240, 240], [240, 228, 200]])[:, None, None, None]
    white, cream = papers * rng.uniform(0.9, 1, (100, 1, 1, 1)) * (1 - 0.8 * ink[..., None])
    leaking, swapped = (np.where(labels[:, None, None, None] == k, white, cream) for k in (0, 1))
    with pytest.warns(UserWarning, match="background alone.*only the shapes of the ink"):
        model = SRMClassifier().fit(leaking[::2], labels[::2])
    assert model.score(swapped[1::2], labels[1::2]) > 0.9


def test_a_high_error_comes_with_something_to_try(digits):
    noise = SRMClassifier().fit(np.random.default_rng(0).random((40, 12, 12)), np.arange(40) % 4)
    assert "--features dinov2" in summary(noise)["To try"]
    assert "To try" not in summary(SRMClassifier().fit(digits[0][::10], digits[1][::10]))
