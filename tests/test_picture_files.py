"""Picture files as people really have them: broken, from a phone or an instrument, large, and many."""

import io
import os
import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import tifffile
from PIL import Image
from sklearn.model_selection import cross_val_score, train_test_split

import srm_nb
from srm_nb import Audit, Pile, SRMClassifier, load_model, read_dataset, save_model, suggest
from srm_nb.cli import main

RNG = np.random.default_rng(0)
BANDS = RNG.integers(1, 255, size=(12, 10, 4), dtype=np.uint8)


def write_digits(folder, digits, rows, suffix="png"):
    paths = [folder / str(digits[1][row]) / f"{row:03}.{suffix}" for row in rows]
    for path, row in zip(paths, rows, strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.uint8(255 * digits[0][row])).save(path, quality=95)
    return paths


def run(capsys, *arguments):
    code = main([str(argument) for argument in arguments])
    return code, *capsys.readouterr()


def test_broken_files_are_left_out_and_named_and_the_exit_code_tells(tmp_path, digits, capsys):
    paths, model = write_digits(tmp_path / "set", digits, range(0, 400, 20), "jpg"), tmp_path / "model.npz"
    empty, cut = paths[3], paths[14]
    empty.write_bytes(b"")
    cut.write_bytes(cut.read_bytes()[:-40])
    sound = [str(path) for path in paths if path not in (empty, cut)]
    with pytest.warns(UserWarning, match="Skipped"):
        data = read_dataset(tmp_path / "set")
    assert data.sources == sound and data.refused == (str(empty), str(cut))
    assert data.labels.tolist() == [0] * 9 + [1] * 9 and np.array_equal(data.images[3], Image.open(paths[4]))

    code, out, err = run(capsys, "fit", tmp_path / "set", "--out", model)
    assert code == 1 and "18 images" in out and f"{empty}: is damaged" in err and f"{cut}: cannot" in err
    Image.new("L", (50, 30)).save(other_size := tmp_path / "set/1/large.png")
    for inputs in [tmp_path / "set"], [*paths, other_size], [cut, *paths[:3], *paths[4:14], empty]:
        code, out, err = run(capsys, "predict", model, *inputs)
        answered = pd.read_csv(io.StringIO(out))
        assert code == 1 and str(empty) in err and str(cut) in err
        assert answered["source"].tolist() == sound[: 13 if inputs[0] == cut else 18]
        assert answered["prediction"].tolist() == data.labels[: len(answered)].tolist()
    code, out, err = run(capsys, "evaluate", model, tmp_path / "set")
    assert code == 1 and "0 of 18 images" in out and "large.png: is 30x50 pixels" in err
    assert run(capsys, "predict", model, cut)[:2] == (1, "")


def test_heic_is_read_upright_or_the_extra_is_named(tmp_path, monkeypatch):
    pillow_heif = pytest.importorskip("pillow_heif")
    ramp = np.uint8(np.dstack([*np.mgrid[:48, :64] * 3, np.full((48, 64), 90)]))
    turned = Image.Exif()
    turned[0x0112] = 6
    Image.fromarray(ramp).save(tmp_path / "a.png")
    pillow_heif.from_pillow(Image.fromarray(ramp)).save(tmp_path / "b.HEIC", quality=95)
    pillow_heif.from_pillow(Image.fromarray(ramp).rotate(90, expand=True)).save(
        tmp_path / "c.heic", quality=95, exif=turned.tobytes()
    )
    np.testing.assert_allclose(np.asarray(read_dataset(tmp_path).images, float), [ramp] * 3, atol=10)
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.warns(UserWarning, match="needs the extra 'heic'"):
        assert len(read_dataset(tmp_path).refused) == 2


def with_thumbnail(path, values, **options):
    with tifffile.TiffWriter(path) as file:
        file.write(values[::4, ::4], subfiletype=1, **options)
        file.write(values, **options)


@pytest.mark.parametrize(
    ("values", "write", "options"),
    [
        (BANDS, tifffile.imwrite, {"photometric": "rgb", "extrasamples": ["unspecified"]}),
        (BANDS, tifffile.imwrite, {"photometric": "rgb", "extrasamples": ["unassalpha"]}),
        (BANDS[..., 0], with_thumbnail, {}),
        (BANDS[..., :3], with_thumbnail, {}),
        (BANDS[..., :3] * np.uint16(257), with_thumbnail, {}),
        (BANDS[..., 0], tifffile.imwrite, {"bigtiff": True, "byteorder": ">"}),
        (BANDS[..., :3], tifffile.imwrite, {"bigtiff": True, "byteorder": ">"}),
    ],
)
def test_a_tiff_is_its_main_series(tmp_path, values, write, options):
    write(tmp_path / "a.tif", values, **options)
    expected = values / 257 if values.dtype == np.uint16 else values
    np.testing.assert_allclose(read_dataset(tmp_path / "a.tif").images[0], expected, atol=1e-3)


def test_true_transparency_in_a_tiff_is_still_paper(tmp_path):
    ink = 255 * np.eye(12, dtype=np.uint8)
    tifffile.imwrite(tmp_path / "a.tif", np.dstack([0 * ink] * 3 + [ink]), extrasamples=["unassalpha"])
    assert np.array_equal(read_dataset(tmp_path).images[0], np.dstack([255 - ink] * 3))


@pytest.mark.parametrize(
    ("axes", "cause"), [("ZYX", "over depth"), ("TYX", "over time"), ("TZCYX", "over time and depth")]
)
@pytest.mark.parametrize("kind", ["imagej", "ome"])
def test_a_stack_is_not_taken_for_channels(tmp_path, axes, cause, kind):
    stack = np.zeros((2,) * (len(axes) - 2) + (12, 10), np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", stack, metadata={"axes": axes}, **{kind: True})
    with pytest.raises(ValueError, match=f"a.tif.*a stack {cause}"):
        read_dataset(tmp_path)


@pytest.mark.parametrize(
    ("values", "compression"),
    [(BANDS[..., 0], 34712), (BANDS[..., :3] * np.uint16(257), 5)],
    ids=["JPEG 2000", "LZW of 16-bit colours"],
)
def test_a_compression_that_pillow_cannot_read_names_the_extra(tmp_path, monkeypatch, values, compression):
    tifffile.imwrite(tmp_path / "a.tif", values)
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as file:
        file.pages[0].tags["Compression"].overwrite(compression)
    monkeypatch.setitem(sys.modules, "imagecodecs", None)
    monkeypatch.setattr(tifffile.TIFF, "DECOMPRESSORS", {})
    with pytest.raises(ValueError, match="needs the extra 'tiff'"):
        read_dataset(tmp_path)


def test_a_picture_with_other_channels_than_the_rest_is_left_out(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", BANDS, extrasamples=["unspecified"])
    for name in "b.png", "c.png":
        Image.fromarray(BANDS[..., :3]).save(tmp_path / name)
    with pytest.warns(UserWarning, match=r"a\.tif: has 4 channels"):
        assert read_dataset(tmp_path).images.shape == (2, 12, 10, 3)


def peak_of(job):
    tracemalloc.start()
    result, peak = job(), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return result, peak


def test_photographs_are_never_in_memory_together(tmp_path):
    for k in range(120):
        (tmp_path / str(k % 2)).mkdir(exist_ok=True)
        tint = RNG.integers(100, size=(3, 3, 3), dtype=np.uint8) + np.uint8([150 * (k % 2), 0, 0])
        Image.fromarray(tint).resize((500, 500)).save(tmp_path / f"{k % 2}/{k}.jpg")
    data, peak = peak_of(lambda: read_dataset(tmp_path))
    decoded = np.prod(data.images.shape)
    assert data.images.shape == (120, 500, 500, 3) and peak < decoded / 10
    model = SRMClassifier(views="colour")
    model.fit(data.images[58:62], data.labels[58:62])
    assert peak_of(lambda: model.fit(data.images, data.labels))[1] < decoded and model.error_estimate_ < 0.05


def test_a_model_of_large_pictures_is_small(tmp_path):
    pictures = RNG.integers(256, size=(40, 224, 224), dtype=np.uint8)
    model = SRMClassifier(local=False, class_weight="balanced").fit(pictures, np.arange(40) < 5)
    save_model(model, tmp_path / "model.npz")
    assert (tmp_path / "model.npz").stat().st_size < 20_000 * len(pictures)


def test_a_huge_picture_is_shrunk_alike_in_training_and_after(tmp_path, digits):
    pages = [np.uint8(255 - 255 * np.kron(np.pad(x, 4), np.ones((50, 50)))) for x in digits[0][:400:50]]
    model = SRMClassifier(views="upright").fit(pages, digits[1][:400:50])
    save_model(model, tmp_path / "model.npz")
    np.testing.assert_array_equal(
        load_model(tmp_path / "model.npz").decision_function(pages),
        model.decision_function([page[::2, ::2] for page in pages]),
    )


def test_lazy_images_serve_wherever_an_array_or_a_list_did(tmp_path, digits, monkeypatch):
    rows = np.arange(0, 400, 10)
    paths, array = write_digits(tmp_path / "set", digits, rows), np.uint8(255 * digits[0][rows])
    monkeypatch.setattr("srm_nb.io._pictures._KEPT_BYTES", 0)
    monkeypatch.chdir(tmp_path)
    images, labels = read_dataset("set").images, digits[1][rows]
    monkeypatch.chdir(tmp_path / "set")
    for index in 3, -1, np.s_[2:9:3], [5, 1], labels == 1, np.s_[:, 2:5], np.s_[..., None], np.s_[4, 7]:
        np.testing.assert_array_equal(np.asarray(images[index]), array[index], strict=True)
    assert images.shape == array.shape and np.array_equal(pickle.loads(pickle.dumps(images)), array)
    assert np.array_equal(1 - images.reshape(40, -1) / 255, 1 - array.reshape(40, -1) / 255)
    assert np.array_equal(np.concatenate([images, images / 2]), np.concatenate([array, array / 2]))
    assert type(train_test_split(images)[0]) is type(images)
    model = SRMClassifier(views="pixels")
    assert np.array_equal(*(cross_val_score(model, X, labels, cv=2) for X in (images, array)))
    assert np.array_equal(suggest(images, 3), suggest(array, 3))
    assert np.array_equal(Pile(images).ask(3), Pile(array).ask(3))
    Audit(model.fit(images[::2], labels[::2]), images, 0.2, earlier=Audit(model, array, 0.2))

    Image.new("L", (9, 9)).save(paths[0])
    with pytest.raises(ValueError, match=r"000\.png: has changed"):
        images[0]
    mixed = read_dataset(tmp_path / "set").images
    assert len(mixed + mixed) == 80 and len(mixed[labels == 0]) == 20 and suggest(mixed[1:], 3).shape == (3,)


def test_a_fit_writes_no_progress_into_a_file():
    # Bars wait two seconds, so the clock is made to run fast.
    code = """if True:
        import itertools, tqdm.std
        tqdm.std.time = itertools.count(step=10).__next__
        from srm_nb import SRMClassifier, load_digits
        images, labels = load_digits()
        SRMClassifier(crop=True).fit(images[::50], labels[::50])
    """
    environment = {name: value for name, value in os.environ.items() if name != "TQDM_DISABLE"}
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, env=environment, check=True)
    assert done.stderr == b""


def test_read_images_says_what_replaces_it():
    with pytest.raises(ImportError, match="read_dataset"):
        from srm_nb import read_images  # noqa: F401
    assert "read_images" not in dir(srm_nb)


def test_fitted_attributes_cannot_be_set(digits):
    model = SRMClassifier(views="pixels").fit(digits[0][::100], digits[1][::100])
    with pytest.raises(AttributeError):
        model.error_estimate_ = 0.0
