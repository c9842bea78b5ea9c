import gzip
import io
import struct
import warnings
import zipfile
from functools import partial

import numpy as np
import pandas as pd
import pytest
from grey_arrays import read_grey
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import dump_svmlight_file

pytestmark = pytest.mark.filterwarnings("error")

IMAGES = np.random.default_rng(0).random((12, 4, 4)).round(2)
FLAT = IMAGES.reshape(12, 16)
DIGITS = np.repeat([3, 7, 10], 4)
NAMES = np.repeat(["007", "NA", "é"], 4)
PIXELS = pd.DataFrame(FLAT, columns=[f"p{k}" for k in range(16)])
TABLE = pd.concat([pd.Series(NAMES, name="label"), PIXELS], axis=1)
CLEAN = TABLE.to_csv(index=False, lineterminator="\n")
LINES = CLEAN.splitlines()


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, *arguments, name="data", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_grey(tmp_path / name, *arguments, **options)

    return write_and_read


def check(found, labels, images=IMAGES):
    np.testing.assert_allclose(found[0], images, strict=False)
    assert found[0].shape == images.shape
    assert found[1] is None if labels is None else found[1].tolist() == list(labels)


def with_line(number, line):
    return "\n".join([*LINES[: number - 1], line, *LINES[number:]]) + "\n"


SAVED = {
    "clean": CLEAN,
    "mark and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "CR": CLEAN.replace("\n", "\r"),
    "tabs": TABLE.to_csv(index=False, sep="\t"),
    "aligned": TABLE.to_string(index=False),
    "decimal commas": TABLE.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": TABLE.to_csv(index=False, decimal=","),
    "all quoted": TABLE.to_csv(index=False, quoting=1),
    "spaces": CLEAN.replace(",", ", "),
    "title": "sep=,\nStrokes, batch 2,,\n,,,\n" + CLEAN,
    "comments": "# made by hand\n# " + with_line(4, "# next\n\n" + LINES[3]),
    "trailing separators": CLEAN.replace("\n", ",\n") + ",,,,\n",
    "starts in the second column": "".join(f",{line}\n" for line in LINES),
    "two files joined": with_line(6, LINES[0] + "\n" + LINES[5]),
    "index": TABLE.to_csv(),
    "index saved twice": TABLE.rename_axis("Unnamed: 0").reset_index().to_csv(),
    "index without header": TABLE.to_csv(header=False),
    "shuffled index": TABLE.set_index(np.arange(12) * 5 % 12).to_csv(header=False),
    "index as R writes it": TABLE.to_csv(index_label=False, sep=" "),
    "labels as the index": PIXELS.set_index(NAMES).to_csv(),
    "identifiers": TABLE.assign(Image_ID=range(12), Filename="a.png").to_csv(index=False),
    "file names without header": TABLE.set_index(PIXELS.index.map("{}.png".format)).to_csv(header=False),
    "columns sorted by name": TABLE.sort_index(axis=1).to_csv(index=False),
    "columns reversed": TABLE.reset_index(names="").iloc[:, ::-1].to_csv(index=False),
    "upper case": with_line(1, LINES[0].upper()),
    "numbers for names": pd.DataFrame(FLAT).assign(Klasse=NAMES).to_csv(index=False),
    "one-hot": PIXELS.join(pd.get_dummies(NAMES, prefix="label")).to_csv(index=False),
}


@pytest.mark.parametrize("kind", SAVED)
def test_tables_as_people_save_them(read, kind):
    check(read(SAVED[kind]), NAMES)


def test_a_note_under_a_table_is_skipped_aloud(read):
    with pytest.warns(UserWarning, match="line 15: skipped"):
        check(read(f"{CLEAN}\nChecked on Monday\n"), NAMES)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (with_line(6, LINES[5].rsplit(",", 3)[0]), "data, line 6: .* 14 of 17"),
        (with_line(2, "007,0.1,0.2"), "line 2: .* 3 of 17"),
        (with_line(2, "007" + ",NA" * 16), "line 2: column 'p0' holds 'NA'"),
        (with_line(7, "#,0.1,0.2"), "line 7: is cut short"),
        (with_line(13, "é"), "line 13: is cut short"),
        (with_line(3, LINES[2] + ",1"), "line 3: has 18 values"),
        (with_line(3, "007" + ",1" * 7 + "," + ",1" * 8), "line 3: column 'p7' is empty"),
        (with_line(4, "007,inf" + ",1" * 15), "line 4: .* not a finite number"),
        (with_line(5, ",1" * 16), "line 5: the label is empty"),
        (with_line(5, '"a' + ",1" * 16), "line 5: a quote"),
        (CLEAN + "Gesamt," + ",".join(map(str, FLAT.sum(axis=0))), "line 14: is the total"),
        (CLEAN + "Total" + ",1" * 16, "line 14: is the total .* Remove it"),
        ("".join(f",{line}\n" for line in [*LINES, "Average" + ",1" * 16]), "line 14: is the total"),
        (CLEAN + "Sum,,3.5", "line 14: is cut short.*remove it"),
        (TABLE.rename(columns={"label": "sign"}).assign(pen=[*"abcdefghijkl"]).to_csv(), "'sign' or 'pen'"),
        (CLEAN + "\0\0\0", "line 14: holds a zero byte"),
        (CLEAN.encode("utf-16"), "encoding="),
        (gzip.compress(CLEAN.encode()), r"\.gz, \.bz2 or \.xz if compressed"),
        ("a;1.234;987;0;0\nb;0;2.000;12;0\n", "digit grouping"),
        (TABLE.assign(target=DIGITS).to_csv(index=False), "'label' or 'target'. Give label="),
        (LINES[0], "no rows"),
        ("", "no images"),
    ],
)
def test_bad_tables_name_the_cause(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_options_settle_what_a_table_leaves_open(read):
    check(read(CLEAN.encode("utf-16"), encoding="utf-16"), NAMES)
    check(read(CLEAN, label="none"), None)
    check(read(CLEAN, image_shape=(2, 8)), NAMES, IMAGES.reshape(12, 2, 8))
    with pytest.warns(UserWarning, match="left out column 'label'"):
        check(read(TABLE.assign(target=DIGITS).to_csv(), label="Target"), DIGITS)
    oblong = pd.DataFrame(np.c_[FLAT[:, :12], DIGITS]).to_csv(header=False, index=False)
    with pytest.raises(ValueError, match="image_shape="):
        read(oblong)
    check(read(oblong, image_shape=(3, 4), label="last"), DIGITS, IMAGES[:, :3])
    check(read(oblong, label="last"), DIGITS, FLAT[:, :12])


def test_row_numbers_without_a_header_are_neither_pixels_nor_labels(read, digits):
    images, labels = (part[::10] for part in digits)
    check(read(pd.DataFrame(images.reshape(200, -1)).to_csv(header=False)), None, images)
    oblong = images[:, :, :15].reshape(200, -1)
    filtered = pd.DataFrame(np.c_[oblong, labels], index=np.arange(0, 2000, 10))
    check(read(filtered.to_csv(header=False), label="last"), labels, oblong)


def test_names_of_rows_without_a_header_are_no_labels(read):
    names, classes = [f"s{k}" for k in range(12)], [f"c{k}" for k in range(12)]
    check(read(TABLE.set_axis(names).to_csv(header=False)), NAMES)
    check(read(PIXELS.assign(y=DIGITS).set_axis(names).to_csv(header=False), label="last"), DIGITS)
    for label in None, "last":  # One image of each class, behind the row numbers
        check(read(PIXELS.assign(y=classes).to_csv(header=False), label=label), classes)


def test_a_misspelt_label_is_kept_with_a_warning(read):
    text = CLEAN + "Na" + ",0" * 16
    with pytest.warns(UserWarning, match="Is 'NA' meant"):
        assert read(text)[1][-1] == "Na"


@pytest.mark.parametrize("levels", [1, 16, 255])
@pytest.mark.parametrize("layout", ["first", "last", "one-hot", "none"])
@pytest.mark.parametrize("index", [False, True])
def test_unnamed_labels_are_placed_by_the_caller(read, digits, levels, layout, index):
    images, labels = (part[::25] for part in digits)
    images = images * np.random.default_rng(0).integers(1, levels + 1, images.shape)
    flat = images.reshape(len(images), -1)
    parts = {"first": [labels, flat], "last": [flat, labels], "one-hot": [flat, np.eye(10)[labels]]}
    text = pd.DataFrame(np.column_stack(parts.get(layout, [flat]))).to_csv(header=index, index=index)
    label = layout if layout in ("first", "last") else None
    check(read(text, label=label), None if layout == "none" else labels, images)
    if label:
        with pytest.raises(ValueError, match=r"first column or the last\. Give label="):
            read(text)


@given(
    labels=st.lists(
        st.text("aé0 ,;\"'#$=.\t", min_size=1, max_size=4).filter(lambda s: s == s.strip()),
        min_size=1,
        max_size=3,
    ),
    separator=st.sampled_from(",;\t"),
    index=st.booleans(),
)
def test_any_label_survives_a_table(tmp_path_factory, labels, separator, index):
    written = np.resize([*labels, "x"], 12)
    path = tmp_path_factory.mktemp("table") / "data.csv"
    TABLE.assign(label=written).to_csv(path, sep=separator, index=index)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* is read as a separate class. Is ")  # As of "0." beside "0"
        check(read_grey(path), written)


def idx(array, code=0x08):
    return bytes([0, 0, code, array.ndim]) + struct.pack(f">{array.ndim}I", *array.shape) + array.tobytes()


@pytest.mark.parametrize(("code", "dtype"), [(0x08, "u1"), (0x0B, ">i2"), (0x0E, ">f8")])
def test_idx_finds_its_labels(read, tmp_path, code, dtype):
    images = (255 * IMAGES[:, :3]).astype(dtype)
    check(read(idx(images, code), name="a-images-idx3-ubyte"), None, images)
    (tmp_path / "a-labels-idx1-ubyte.gz").write_bytes(gzip.compress(idx(DIGITS.astype("u1"))))
    check(read(gzip.compress(idx(images, code)), name="a-images-idx3-ubyte.gz"), DIGITS, images)
    with pytest.raises(ValueError, match="12 labels for the 11 images"):
        read(idx(images[1:], code), name="a-images-idx3-ubyte")


def npz(**arrays):
    np.savez_compressed(buffer := io.BytesIO(), **arrays)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (idx(np.ones((3, 2, 2), "u1")), "data"),
        (npz(X=IMAGES[:2]), "data.npz"),
        (gzip.compress(CLEAN.encode()), "data.gz"),
    ],
    ids=["idx", "npz", "gzip"],
)
def test_no_cut_of_a_binary_file_is_read(read, content, name):
    for length in range(0, len(content), 3):
        with pytest.raises(ValueError, match="data"):
            read(content[:length], name=name)


def test_headers_that_claim_too_much(read):
    with pytest.raises(ValueError, match="over the limit"):
        read(b"\0\0\x08\x03" + struct.pack(">3I", 4_000_000, 1000, 1000))
    with pytest.raises(ValueError, match="over the limit"):
        read("1 99999999999:1\n")
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive, archive.open("X.npy", "w") as member:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**9, 28, 28)}
        np.lib.format.write_array_header_1_0(member, header)
    with pytest.raises(ValueError, match=r"claims|cut short"):  # A system may lend memory that it lacks
        read(buffer.getvalue(), name="data.npz")


def test_arrays_under_any_name(read):
    read = partial(read, name="data.npz")
    check(read(npz(X=FLAT, y=NAMES)), NAMES)
    check(
        read(gzip.compress(npz(scans=IMAGES[:, None], truth=DIGITS[:, None] * 1.0)), name="a.npz.gz"), DIGITS
    )
    check(read(npz(images=np.stack([IMAGES] * 3, axis=-1), labels=np.eye(11)[DIGITS])), DIGITS)
    check(read(npz(data=FLAT, images=IMAGES, target=DIGITS, notes=np.array({}))), DIGITS)
    check(read(npz(X=IMAGES)), None)
    check(read(npz(X=IMAGES, a=DIGITS, b=NAMES), label="b"), NAMES)
    with pytest.raises(ValueError, match="label could be 'a' or 'b'"):
        read(npz(X=IMAGES, a=DIGITS, b=NAMES))
    with pytest.raises(ValueError, match="pickle"):
        read(npz(X=IMAGES, y=NAMES.astype(object)))
    with pytest.warns(UserWarning, match="read only x_train"):
        check(read(npz(x_test=IMAGES[:2], y_test=DIGITS[:2], x_train=IMAGES, y_train=DIGITS)), DIGITS)


@pytest.mark.parametrize("zero_based", [False, True])
def test_libsvm_with_blank_last_pixels(read, zero_based):
    flat = FLAT * (np.arange(16) < 14)
    dump_svmlight_file(flat, DIGITS, buffer := io.BytesIO(), zero_based=zero_based, comment="strokes")
    check(read(buffer.getvalue(), image_shape=(4, 4)), DIGITS, flat.reshape(12, 4, 4))
    with pytest.warns(UserWarning, match="read as 4x4"):
        check(read(buffer.getvalue()), DIGITS, flat.reshape(12, 4, 4))
    with pytest.warns(UserWarning, match="may be cut short"):
        read(buffer.getvalue().rsplit(b" ", 1)[0], image_shape=(4, 4))


@pytest.mark.parametrize(
    "text",
    ["\n".join(NAMES), "Label\n" + "\n".join(NAMES), "Batch 2\n\n" + TABLE[["label"]].to_csv(sep=";")],
    ids=["list", "header", "table"],
)
def test_labels_in_a_file_of_their_own(read, tmp_path, text):
    (tmp_path / "labels").write_bytes(text.encode())
    check(read(PIXELS.to_csv(index=False), tmp_path / "labels"), NAMES)


def test_large_tables_of_digits_and_the_rows_that_spoil_them(read):
    pixels = np.random.default_rng(0).integers(256, size=(1100, 1025))
    lines = [",".join(map(str, row)) for row in pixels.tolist()]
    check(read("\n".join(lines), label="first"), pixels[:, 0], pixels[:, 1:].reshape(-1, 32, 32))
    assert read("\n".join(lines) + ".5", label="first")[0][-1, -1, -1] == pixels[-1, -1] + 0.5
    for last, message in (
        ("1,2", "cut short"),
        (lines[0] + ",1", "1026 values"),
        ("1," + ",1" * 1023, "empty"),
    ):
        with pytest.raises(ValueError, match=f"line 1101: .*{message}"):
            read("\n".join([*lines, last]), label="first")
