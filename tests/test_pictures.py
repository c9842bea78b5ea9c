import gzip
import struct
import zlib

import numpy as np
import pytest
from grey_arrays import read_grey
from PIL import Image

from srm_nb import SRMClassifier, read_dataset
from srm_nb.pictures._preparation import Wanted, prepare

pytestmark = pytest.mark.filterwarnings("error")

LEVELS = np.random.default_rng(0).integers(256, size=(6, 8), dtype=np.uint8)


def save(path, array, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(array).save(path, **options)
    return path


def sheet(size, box):
    """A dark L on light paper, inside the `box` of top, left and height."""
    top, left, height = box
    paper = np.full(size, 230, np.uint8)
    paper[top : top + height, left : left + height // 2] = 20
    paper[top : top + height * 3 // 4, left + height // 4 : left + height // 2] = 230
    return paper


def test_depths_and_modes_share_a_folder(tmp_path):
    save(tmp_path / "1/grey.PNG", LEVELS)
    save(tmp_path / "1/deep.tif", LEVELS.astype(np.uint16) * 257)
    save(tmp_path / "1/deep.pgm", LEVELS.astype(np.uint16) * 257)
    save(tmp_path / "2/colour.webp", np.dstack([LEVELS] * 3), lossless=True)
    save(tmp_path / "2/opaque.png", np.dstack([LEVELS] * 3 + [np.full_like(LEVELS, 255)]))
    save(tmp_path / "10/black strokes.png", np.dstack([0 * LEVELS, 255 - LEVELS]))
    save(tmp_path / "10/white strokes.png", np.dstack([0 * LEVELS + 255, LEVELS]))
    (tmp_path / "10/packed.png.gz").write_bytes(gzip.compress((tmp_path / "1/grey.PNG").read_bytes()))
    for stray in (".DS_Store", "1/Thumbs.db", "1/._grey.png", "README.md"):
        (tmp_path / stray).write_bytes(b"stray")
    save(tmp_path / ".ipynb_checkpoints/a.png", LEVELS)
    images, labels = read_grey(tmp_path)
    np.testing.assert_allclose(images, [LEVELS] * 8, atol=1e-3)
    assert labels.tolist() == [1, 1, 1, 2, 2, 10, 10, 10]


def test_layouts_of_folders(tmp_path):
    for name in ("set/train/unzipped/a/x/1.png", "set/train/unzipped/b/1.png", "set/test/a/1.png"):
        save(tmp_path / name, LEVELS)
    (tmp_path / "set/train/unzipped/b/up").symlink_to("..")
    assert read_grey(tmp_path / "set/train")[1].tolist() == ["a", "b"]
    assert read_grey(tmp_path / "set/test/a")[1] is None
    with pytest.warns(UserWarning, match="read only train, of the splits test, train"):
        assert read_grey(tmp_path / "set")[1].tolist() == ["a", "b"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("a/2.psd", "the suffix is not"),
        ("loose.png", "not in the subfolder"),
        ("c/", "no pictures"),
        ("a/.b.png", "hidden, since"),
    ],
)
def test_nothing_is_skipped_silently(tmp_path, name, message):
    picture = save(tmp_path / "a/1.png", LEVELS)
    (tmp_path / name).mkdir() if name.endswith("/") else (tmp_path / name).write_bytes(picture.read_bytes())
    with pytest.warns(UserWarning, match=message):
        assert len(read_grey(tmp_path)[0]) == 1


@pytest.mark.parametrize("suffix", ["png", "jpg", "bmp"])
def test_a_cut_picture_is_named(tmp_path, suffix):
    path = save(tmp_path / f"a/1.{suffix}", np.tile(LEVELS, (4, 4)))
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(ValueError, match=f"1.{suffix}"):
        read_grey(tmp_path)


def test_a_picture_that_claims_too_much(tmp_path):
    path = save(tmp_path / "1.png", LEVELS)
    content = path.read_bytes()
    header = b"IHDR" + struct.pack(">2I", 9000, 9000) + content[24:29]
    path.write_bytes(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:])
    with pytest.raises(ValueError, match="over the limit"):
        read_grey(path)


def test_further_frames_are_not_dropped(tmp_path):
    further = {"save_all": True, "append_images": [Image.fromarray(255 - LEVELS)]}
    assert np.array_equal(
        read_dataset(save(tmp_path / "1.tif", LEVELS, **further)).images[0, ..., 1], 255 - LEVELS
    )
    with pytest.raises(ValueError, match="several frames"):
        read_grey(save(tmp_path / "1.png", LEVELS, **further))


def test_mixed_sizes_and_photographs_get_the_same_frame(tmp_path):
    save(tmp_path / "a/small.png", sheet((60, 90), (5, 50, 48)))
    upright = Image.Exif()
    upright[0x0112] = 6
    save(tmp_path / "b/photo.jpg", np.rot90(sheet((2100, 2800), (900, 300, 960))), exif=upright)
    preparation, pictures = prepare(read_dataset(tmp_path).images)
    frames = pictures.part("grey")
    assert frames.shape == (2, 28, 28) and np.abs(frames[0] - frames[1]).mean() < 2
    alone = preparation(read_dataset(tmp_path / "b/photo.jpg").images)
    np.testing.assert_array_equal(alone.part("grey"), frames[1:])
    assert prepare(read_dataset(tmp_path).images, Wanted((20, 16)))[1].shape == (20, 16)


@pytest.fixture(scope="module")
def scans(tmp_path_factory, digits):
    folder = tmp_path_factory.mktemp("scans")
    for k in range(0, 2000, 20):
        page = np.pad(digits[0][k], (2 + k % 7, 3))[..., None]
        save(folder / f"{digits[1][k]}/{k}.png", np.uint8([250, 240, 200] - page * [230, 230, 60]))
    return folder


def test_the_model_crops_the_pictures_that_read_dataset_leaves_alone(scans, digits):
    data = read_dataset(scans)
    assert data.sources[1] == str(scans / "0/20.png") and data.labels.tolist() == digits[1][::20].tolist()
    np.testing.assert_array_equal(data.images[1], Image.open(data.sources[1]), strict=True)
    model, new = (
        SRMClassifier(views="polynomial(upright, local_units(2, 1.25), order=2)").fit(
            data.images, data.labels
        ),
        1 - digits[0][1::20],
    )
    assert model.image_shape_ == (28, 28) and model.score(list(new), digits[1][1::20]) > 0.9
    listed = SRMClassifier(views=model.views).fit(list(data.images), data.labels)
    np.testing.assert_array_equal(model.decision_function(new), listed.decision_function(new))


def test_a_label_table_must_match_the_pictures(tmp_path):
    for name in ("a", "b"):
        save(tmp_path / f"{name}.png", LEVELS)
    table = tmp_path / "labels.csv"
    for text in ("b.png 2\na.png 1\n", "id;Wert\nb;2\na;1\n", "label,writer,file\n2,x,b.png\n1,x,a.png\n"):
        table.write_text(text)
        assert read_grey(tmp_path, table)[1].tolist() == [1, 2]
    table.write_text("a.png,1\n")
    with pytest.warns(UserWarning, match=r"b\.png: no label in"):
        assert read_grey(tmp_path, table)[1].tolist() == [1]
    table.write_text("a.png,1\na.png,2\n")
    with pytest.raises(ValueError, match=r"line 2: 'a\.png'"):
        read_grey(tmp_path, table)


def tiff(path, data, bits, photometric=1, sample_format=1):
    """A TIFF of LEVELS' size, in forms that Pillow reads and does not write."""
    tags = {256: 8, 257: 6, 258: bits, 262: photometric, 273: 8, 279: len(data), 339: sample_format}
    entries = b"".join(struct.pack("<2H2I", tag, 4, 1, value) for tag, value in tags.items())
    directory = struct.pack("<H", len(tags)) + entries + bytes(4)
    path.write_bytes(b"II*\0" + struct.pack("<I", 8 + len(data)) + data + directory)


def test_every_depth_is_on_one_scale(tmp_path):
    wide = LEVELS.astype("<u4")
    save(tmp_path / "float to 1.tif", LEVELS / np.float32(255))
    save(tmp_path / "float to 255.tif", LEVELS.astype(np.float32))
    save(tmp_path / "int32 to 255.tif", LEVELS.astype(np.int32))
    save(tmp_path / "int32 to 65535.tif", LEVELS.astype(np.int32) * 257)
    tiff(tmp_path / "uint32.tif", (wide * 0x01010101).tobytes(), 32)
    tiff(tmp_path / "white at zero.tif", (65535 - 257 * wide).astype("<u2").tobytes(), 16, photometric=0)
    tiff(tmp_path / "12 bits.tif", bytes.fromhex("".join(f"{v * 4095 // 255:03x}" for v in wide.flat)), 12)
    each = [read_grey(path)[0][0] for path in tmp_path.iterdir()]  # Together, floats would share one scale
    np.testing.assert_allclose(each, [LEVELS] * 7, atol=0.07)


def test_avif(tmp_path):
    np.testing.assert_allclose(
        read_grey(save(tmp_path / "a.avif", LEVELS, quality=100))[0][0], LEVELS, atol=3
    )


def test_a_108_megapixel_photograph_is_shrunk_while_it_is_decoded(tmp_path):
    Image.new("L", (12000, 9000), 200).save(tmp_path / "a.jpg")
    images = read_dataset(tmp_path / "a.jpg").images
    assert images.shape == (1, 1125, 1500) and (images == 200).all()
