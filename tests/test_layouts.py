"""Parts, labels, groups and names, as the tools that make data sets export them."""

import bz2
import gzip
import io
import json
import lzma
import shutil
import warnings
import zipfile

import numpy as np
import pandas as pd
import pytest
from grey_arrays import read_grey
from PIL import Image
from scipy.io import savemat
from sklearn.datasets import dump_svmlight_file, load_wine

from srm_nb import load_model, read_dataset
from srm_nb.cli import main
from srm_nb.io import _files, _folders

pytestmark = pytest.mark.filterwarnings("error")

IMAGES = np.random.default_rng(0).integers(256, size=(6, 4, 4), dtype=np.uint8)
LABELS, WRITERS = ["a", "a", "a", "b", "b", "b"], [1, 1, 2, 1, 2, 3]
PIXELS = pd.DataFrame(IMAGES.reshape(6, 16)).add_prefix("p")


def write(folder, names):
    for name, image in zip(names, IMAGES, strict=False):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / name)
    return folder


def check(data, groups=None):
    assert np.array_equal(data.images, IMAGES) and data.labels.tolist() == LABELS
    assert data.groups is None if groups is None else data.groups.tolist() == groups


def test_groups_from_every_source(tmp_path):
    names = [f"{LABELS[k]}/{WRITERS[k]}/{k}.png" for k in range(6)]
    folder = write(tmp_path / "set", names)
    check(read_dataset(folder, groups="subfolder"), WRITERS)
    table = pd.DataFrame({"file": names, "label": LABELS, "writer": WRITERS})
    table[::-1].to_csv(tmp_path / "labels.csv", index=False)
    check(read_dataset(folder, tmp_path / "labels.csv", groups="writer"), WRITERS)
    table[["file", "writer"]][::-1].to_csv(tmp_path / "writers.csv", index=False)
    check(read_dataset(folder, groups=tmp_path / "writers.csv"), WRITERS)
    PIXELS.assign(writer=WRITERS, kind=LABELS).to_csv(tmp_path / "table.csv")
    check(read_dataset(tmp_path / "table.csv", groups="writer"), WRITERS)
    np.savez(tmp_path / "a.npz", images=IMAGES, labels=LABELS, groups=WRITERS, is_test=np.arange(6) > 3)
    check(read_dataset(tmp_path / "a.npz"))
    check(read_dataset(tmp_path / "a.npz", groups="groups"), WRITERS)
    np.savetxt(tmp_path / "writers.txt", WRITERS, "%d")
    check(read_dataset(tmp_path / "a.npz", groups=str(tmp_path / "writers.txt")), WRITERS)


def test_bad_groups_name_the_cause(tmp_path):
    folder = write(tmp_path / "set", ["a/1/0.png", "a/1.png", "b/1/2.png"])
    (tmp_path / "short.txt").write_text("x\ny\n")
    (tmp_path / "some.csv").write_text("file,writer\n0.png,x\n1.png,y\n")
    PIXELS.assign(label=LABELS, writer=[1, 2, None, 4, 5, 6]).to_csv(tmp_path / "gap.csv")
    np.savez(tmp_path / "a.npz", X=IMAGES, y=LABELS, few=[1, 2], gap=[1, np.nan] * 3, empty=["", "a"] * 3)
    for data, groups, message in [
        (folder, "subfolder", r"a.1\.png: has no group in subfolder"),
        (folder, tmp_path / "short.txt", "2 groups for the 3 images"),
        (folder, tmp_path / "some.csv", r"2\.png: has no group in .*some\.csv"),
        (folder, "writer", "no column or array 'writer'"),
        (tmp_path / "gap.csv", "writer", "line 4: the group is empty"),
        (tmp_path / "gap.csv", [1, 2], "not list"),
        (tmp_path / "a.npz", "few", "2 groups for the 6 images"),
        (tmp_path / "a.npz", "gap", "group of row 1 is NaN"),
        (tmp_path / "a.npz", "empty", r"a\.npz\[0\]: has no group"),
    ]:
        with pytest.raises(ValueError, match=message):
            read_dataset(data, groups=groups)


def check_parts(path, **options):
    """The first four images are for training, and the other two for the test."""
    for split, rows in (("train", slice(4)), ("test", slice(4, 6))):
        data = read_dataset(path, split=split, **options)
        assert np.array_equal(data.images, IMAGES[rows]) and data.labels.tolist() == LABELS[rows]
    assert sorted(read_dataset(path, split="all", **options).labels) == LABELS
    with pytest.raises(ValueError, match="none is 'val'"):
        read_dataset(path, split="val", **options)


@pytest.mark.parametrize(
    ("train", "test"),
    [
        ("train/{}", "test/{}"),
        ("digits_train/{}", "digits_test/{}"),
        ("train_images/{}", "test_images/{}"),
        ("all/TrainingSet/{}", "all/TestSet/{}"),
        ("train/{}", "eval/{}"),
        ("{}/train", "{}/test"),
    ],
)
def test_folders_in_parts(tmp_path, train, test):
    check_parts(
        write(tmp_path, [f"{(train if k < 4 else test).format(LABELS[k])}/{k}.png" for k in range(6)])
    )


@pytest.mark.parametrize("classes", [["test_tube", "train"], ["bus", "test", "train"], [".25", ".5", "1"]])
def test_classes_that_only_look_like_parts_or_hidden_folders(tmp_path, classes):
    assert sorted(read_dataset(write(tmp_path, [f"{name}/1.png" for name in classes])).labels) == classes


def test_arrays_and_tables_in_parts(tmp_path):
    labels, marks = np.array(LABELS), ["train"] * 4 + ["test"] * 2
    np.savez(tmp_path / "keras", x_train=IMAGES[:4], y_train=labels[:4], x_test=IMAGES[4:], y_test=labels[4:])
    np.savez(tmp_path / "plain", X=IMAGES[:4], y=labels[:4], X_test=IMAGES[4:], y_test=labels[4:])
    med = {"train_images": IMAGES[:4], "test_images": IMAGES[4:]}
    np.savez(tmp_path / "med", **med, train_labels=labels[:4, None], test_labels=labels[4:, None])
    np.savez(tmp_path / "marked", images=IMAGES, truth=labels, split=marks)
    PIXELS.assign(kind=LABELS, Usage=marks).to_csv(tmp_path / "marked.csv")
    for path in list(tmp_path.iterdir()):
        check_parts(path)
    check(read_dataset(tmp_path / "marked.csv"))
    assert np.array_equal(read_grey(tmp_path / "keras.npz", label="y_test")[0], IMAGES[4:])
    with pytest.raises(ValueError, match="no columns or arrays named 'y_test'"):
        read_grey(tmp_path / "keras.npz", label="y_test", split="train")
    with zipfile.ZipFile(tmp_path / "files.zip", "w") as archive:
        archive.writestr("train.csv", PIXELS.assign(label=LABELS)[:4].to_csv())
        archive.writestr("test.csv", PIXELS.assign(label=LABELS)[4:].to_csv())
    assert np.array_equal(read_dataset(tmp_path / "files.zip", split="test").images, IMAGES[4:])


def run(capsys, *arguments):
    with warnings.catch_warnings(action="always"):
        code = main([str(argument) for argument in arguments])
    return code, *capsys.readouterr()


def test_fit_takes_the_training_part_and_evaluate_the_test_part(tmp_path, digits, capsys):
    X, y = (part[:400:10] for part in digits)
    np.savez(data := tmp_path / "a.npz", x_train=X[::2], y_train=y[::2], x_test=X[1::4], y_test=y[1::4])
    model = tmp_path / "model.npz"
    assert "Reading x_train of" in run(capsys, "fit", data, "--out", model)[2]
    _, out, err = run(capsys, "evaluate", model, data)
    assert "of 10 images" in out and "Reading x_test of" in err
    assert "of 20 images" in run(capsys, "evaluate", model, data, "--split", "train")[1]


def test_hugging_face_metadata(tmp_path):
    names = [f"batch{k // 2}/{k}.png" for k in range(6)]
    folder, table = write(tmp_path, names), pd.DataFrame({"file_name": names, "label": LABELS, "by": WRITERS})
    table[::-1].to_json(folder / "metadata.jsonl", orient="records", lines=True)
    check(read_dataset(folder, groups="by"), WRITERS)
    (folder / "metadata.jsonl").unlink()
    table[::-1].to_csv(folder / "metadata.csv", index=False)
    check(read_dataset(folder))
    check(read_dataset(folder / "metadata.csv", groups="by"), WRITERS)
    table.assign(split=["train"] * 4 + ["test"] * 2).to_csv(folder / "metadata.csv", index=False)
    check_parts(folder)
    table[["file_name", "by"]].replace(names[0], "gone.png").to_csv(folder / "metadata.csv", index=False)
    with pytest.warns(UserWarning, match="the subfolders are the classes"):
        assert read_dataset(folder).labels[0] == "batch0"
    table[["file_name", "by"]].to_csv(folder / "metadata.csv", index=False)
    assert read_dataset(folder, label="by").labels.tolist() == WRITERS


@pytest.mark.parametrize(
    "address",
    [
        "/data/upload/3/0f3a9c1{k}-scan_{k}.png",
        "/data/local-files/?d=set%2Fupload%2Fscan%20{k}.png",
        "https://example.org/upload/scan%20{k}.png?signed=1",
        "C:\\scans\\upload\\scan {k}.png",
    ],
)
def test_label_studio_exports(tmp_path, address):
    folder = write(tmp_path / "set", [f"upload/scan {k}.png" for k in range(6)])
    images, notes = [address.format(k=k) for k in range(6)], ['two\n\n"lines"', ""] * 3
    table = pd.DataFrame({"annotation_id": range(6), "choice": LABELS, "image": images, "note": notes})
    table[::-1].to_csv(export := tmp_path / "export.csv", index=False, quoting=2)
    for path, options in (
        (folder, {"labels": export}),
        (folder, {"labels": export, "label": "choice"}),
        (export, {}),
    ):
        check(read_dataset(path, **options))
    for label, message in (("a\nb", "line break"), (json.dumps({"choices": ["a", "b"]}), "several classes")):
        table.assign(choice=label).to_csv(export, index=False)
        with pytest.raises(ValueError, match=f"line 2: .*{message}"):
            read_dataset(folder, export)


@pytest.mark.parametrize("classes", [["0", "1", "2"], ["digit", "no", "y"], ["d_1", "d_2", "d_3"]])
def test_roboflow_exports(tmp_path, classes):
    write(tmp_path, [f"{part}/{k}.png" for part in ("train", "valid") for k in range(3)])
    for part, order in (("train", [0, 1, 2]), ("valid", [2, 2, 0])):
        rows = [
            ["filename", *classes],
            *([f"{k}.png", *np.eye(3, dtype=int)[c]] for k, c in enumerate(order)),
        ]
        (tmp_path / part / "_classes.csv").write_text("\n".join(", ".join(map(str, row)) for row in rows))
    for data in read_dataset(tmp_path, split="val"), read_dataset(tmp_path / "valid/_classes.csv"):
        assert np.array_equal(data.images, IMAGES[3:])
        assert data.labels.astype(str).tolist() == [classes[2], classes[2], classes[0]]


def test_labels_follow_the_names_of_a_table_s_rows(tmp_path):
    PIXELS.assign(id=list("uvwxyz")).to_csv(tmp_path / "pixels.csv", index=False)
    pd.DataFrame({"id": list("uvwxyz"), "label": LABELS})[::-1].to_csv(tmp_path / "labels.csv", index=False)
    check(read_dataset(tmp_path / "pixels.csv", tmp_path / "labels.csv"))


def test_labels_in_file_names(tmp_path):
    write(tmp_path, [f"{k}-{LABELS[k]}.by {WRITERS[k]}.png" for k in range(6)])
    check(read_dataset(tmp_path, label_pattern="*-{label}.by {group}"), WRITERS)
    for pattern, message in (
        ("{label}_*", "does not fit"),
        ("*-{label}.*", "two ways"),
        ("*.png", "one to three"),
    ):
        with pytest.raises(ValueError, match=message):
            read_dataset(tmp_path, label_pattern=pattern)


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "bztar", "xztar"])
def test_archives_are_read_in_place_and_only_whole(tmp_path, kind, monkeypatch):
    names = [f"{'train' if k < 4 else 'test'}/{LABELS[k]}/{k}.png" for k in range(6)]
    write(tmp_path / "in/set", names), write(tmp_path / "in/__MACOSX", names)
    archive = tmp_path / shutil.make_archive(tmp_path / "set", kind, tmp_path / "in")
    shutil.rmtree(tmp_path / "in")
    check_parts(archive)
    assert list(tmp_path.iterdir()) == [archive]
    for module, limit, value in ((_files, "MAX_BYTES", 500), (_folders, "MAX_IMAGES", 5)):
        with monkeypatch.context() as patch, pytest.raises(ValueError, match="over the limit"):
            patch.setattr(module, limit, value)
            read_dataset(archive)
    archive.write_bytes(archive.read_bytes()[: archive.stat().st_size // 1024 * 512 or 300])
    with pytest.raises(ValueError, match="cut short"):
        read_dataset(archive)


@pytest.mark.parametrize(("library", "name"), [(gzip, "data.gz"), (bz2, "data.bz2"), (lzma, "data.csv.XZ")])
def test_compressions(tmp_path, library, name):
    (tmp_path / name).write_bytes(library.compress(PIXELS.assign(label=LABELS).to_csv().encode()))
    check(read_dataset(tmp_path / name))


def test_other_formats_are_refused_with_those_that_are_read(tmp_path):
    savemat(matlab := io.BytesIO(), {"X": IMAGES})
    for name, content, message in [
        ("a.mat", matlab.getvalue(), r"pictures or IDX, or be named \.npz"),
        ("a.parquet", b"PAR1\x15\x04\x15\0", r"pictures or IDX, or be named \.npz"),
    ]:
        (tmp_path / name).write_bytes(content)
        with pytest.raises(ValueError, match=f"{name}.*{message}"):
            read_dataset(tmp_path / name)


def test_labels_in_a_column_of_a_matrix(tmp_path):
    for end, columns in (("first", [WRITERS, PIXELS]), ("last", [PIXELS, WRITERS])):
        np.save(tmp_path / "a.npy", np.column_stack(columns))
        images, labels = read_grey(tmp_path / "a.npy", label=end)
        assert np.array_equal(images, IMAGES) and labels.tolist() == WRITERS


def test_pixels_with_two_numbers_in_their_names(tmp_path, digits):
    images = digits[0][::400]
    for name in ("{0}x{1}", "{1}_{0}"):
        table = pd.DataFrame(
            images.reshape(5, -1), columns=[name.format(*np.add(k, 1)) for k in np.ndindex(16, 16)]
        )
        table[sorted(table) if "x" in name else list(table)].to_csv(tmp_path / "a.csv", index=False)
        assert np.array_equal(read_grey(tmp_path / "a.csv")[0], images)


def test_the_commands_match_columns_by_name(tmp_path, capsys):
    def evaluate(table):
        table.to_csv(tmp_path / "new.csv", index=False)
        return run(capsys, "evaluate", tmp_path / "model.npz", tmp_path / "new.csv")

    wine = load_wine(as_frame=True).frame[::3]
    wine.to_csv(tmp_path / "train.csv", index=False)
    assert run(capsys, "fit", tmp_path / "train.csv", "--out", tmp_path / "model.npz")[0] == 0
    assert load_model(tmp_path / "model.npz").feature_names_in_.tolist() == list(wine)[:-1]
    assert (
        evaluate(wine[sorted(wine)]) == evaluate(wine.rename(columns=str.upper)) == (0, evaluate(wine)[1], "")
    )
    assert "lacks the model's columns 'hue'" in evaluate(wine.rename(columns={"hue": "tint"}))[2]
    assert "names none of the model's columns" in evaluate(wine.set_axis([*"abcdefghijklm", "y"], axis=1))[2]


def test_libsvm_that_counts_from_zero(tmp_path, digits, capsys):
    def saved(name, **options):
        dump_svmlight_file(images.reshape(len(images), -1), labels, str(tmp_path / name), **options)
        return tmp_path / name

    images, labels = np.pad(digits[0][::40], ((0, 0), (1, 1), (1, 1))), digits[1][::40]
    assert np.array_equal(read_grey(saved("said", comment="digits"), image_shape=(18, 18))[0], images)
    model = tmp_path / "model.npz"
    assert run(capsys, "fit", tmp_path / "said", "--image-shape=18x18", "--out", model)[0] == 0
    one = run(capsys, "predict", model, saved("one", zero_based=False), "--first-index=1")
    zero = run(capsys, "predict", model, saved("zero"), "--first-index=0")
    assert zero[1].replace("zero:", "one:") == one[1] and one[0] == 0 and not one[2] + zero[2]
    code, _, err = run(capsys, "predict", model, tmp_path / "zero")
    assert code == 1 and "--first-index 0|1" in err
    for name, first in ("zero", 0), ("one", 1):
        assert np.array_equal(
            read_dataset(tmp_path / name, image_shape=(18, 18), first_index=first).images, images
        )


KEYED = pd.DataFrame({"file": [f"{k}.png" for k in range(6)], "label": LABELS, "by": WRITERS})[::-1]
TEXT = KEYED.to_csv(index=False, lineterminator="\n")


@pytest.mark.parametrize(
    "text",
    [
        "sep=;\nLabels; batch 2;\n;;\n" + TEXT.replace(",", ";").replace("\n", "\r\n"),
        "# made by hand\n" + TEXT.replace("3.png", "# next\n\n3.png"),
        TEXT.replace("3.png", "file,label,by\n3.png").replace("\n", ",\n"),
        TEXT.replace(".png", "") + "0,a,1\n",
        KEYED.to_string(index=False),
        KEYED.to_csv(sep="\t", quoting=1),
        "Batch 2\n\nLabel\n" + "\n".join(f'"{label}"' for label in LABELS),
    ],
)
def test_label_files_as_people_save_them(tmp_path, text):
    (tmp_path / "labels.txt").write_bytes(text.encode("utf-8-sig"))
    check(read_dataset(write(tmp_path, sorted(KEYED.file)), tmp_path / "labels.txt"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (KEYED.assign(label="").to_csv(index=False), "gives none of the images a label"),
        (TEXT.replace("3.png,b,", "3.png,"), "line 4: is cut short: it has 2 of 3"),
        (TEXT.replace("3.png,b", '3.png,"b'), "line 4: a quote"),
        (TEXT.replace("3.png", "9.png"), "line 4: '9.png' is not among the pictures"),
        ("\n".join(KEYED.file), "holds the names of pictures"),
        ("f,a,b\n0.png,1,0\n1.png,?,1\n2.png,0,1", r"line 3: has '\?' among the zeros and ones"),
    ],
)
def test_bad_label_files_name_the_cause(tmp_path, text, message):
    (tmp_path / "labels.txt").write_bytes(text.encode())
    with pytest.raises(ValueError, match=message):
        read_dataset(write(tmp_path, sorted(KEYED.file)), tmp_path / "labels.txt")


def test_slips_among_labels_and_parts_are_said_aloud(tmp_path):
    PIXELS.assign(label=[1, 1, 1, 2, 2, "#DIV/0!"], split=["train"] * 5 + ["trian"]).to_csv(
        tmp_path / "a.csv"
    )
    with pytest.warns(UserWarning, match="'#DIV/0!' is a class with one image"):
        read_dataset(tmp_path / "a.csv")
    with pytest.warns(UserWarning, match=r"Skipped .*a\.csv:7: 'trian' is a separate split"):
        assert len(read_dataset(tmp_path / "a.csv", split="train").images) == 5


def test_blank_labels_in_another_part_leave_whole_numbers_integers(tmp_path):
    KEYED.assign(label=["", "", 2, 2, 1, 1], split=["test"] * 2 + ["train"] * 4).to_csv(tmp_path / "a.csv")
    data = read_dataset(write(tmp_path, sorted(KEYED.file)), tmp_path / "a.csv", split="train")
    assert data.labels.tolist() == [1, 1, 2, 2]


def test_a_picture_that_no_part_lists_is_named(tmp_path):
    KEYED[1:].assign(split=["test"] + ["train"] * 4).to_csv(tmp_path / "a.csv")
    with pytest.warns(UserWarning, match=r"5\.png: not in any split"):
        data = read_dataset(write(tmp_path, sorted(KEYED.file)), tmp_path / "a.csv", split="train")
    assert data.labels.tolist() == LABELS[:4]


def test_a_total_under_a_table_of_labels_is_left_out_as_faulty(tmp_path):
    (tmp_path / "labels.csv").write_text(TEXT + "Total,,10\nChecked by Ann\n")
    with pytest.warns(UserWarning, match="line 8: 'Total' is not among|line 9: skipped as a title or note"):
        data = read_dataset(write(tmp_path, sorted(KEYED.file)), tmp_path / "labels.csv")
    check(data)
    assert data.refused == (f"{tmp_path / 'labels.csv'}, line 8",)


@pytest.mark.parametrize("header", ["", "y\n", "label\n"])
def test_any_label_survives_a_list(tmp_path, header):
    labels = ["y", "# 1", "x;y", "letter", "a,b", "#"]
    (tmp_path / "labels.txt").write_text(header + "\n".join(labels))
    assert read_dataset(write(tmp_path, KEYED.file), tmp_path / "labels.txt").labels.tolist() == labels
