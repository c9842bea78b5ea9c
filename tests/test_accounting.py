"""Every picture and every row of labels is used once, or is reported; a doubtful reading is never silent."""

import io
import json
import shutil
import struct
import tarfile
import warnings
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps
from test_cli import run

from srm_nb import SRMClassifier, load_digits, read_dataset, save_model
from srm_nb.app._answers import copy_into


def write(root, *names, **texts):
    """Picture k is all of level k."""
    for level, name in enumerate(names):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (4, 4), level).save(root / name)
    for name, text in texts.items():
        (root / name.replace("_dot_", ".")).write_text(text, "utf-8")
    return root


def pairs(found):
    return sorted(
        zip(found.images[:, 0, 0].astype(int).tolist(), found.labels.astype(str).tolist(), strict=True)
    )


@pytest.mark.parametrize("cell", ["0.png", "0"])
def test_training_labels_never_pass_to_test_pictures(tmp_path, cell):
    write(
        tmp_path,
        "train/0.png",
        "test/0.png",
        train_dot_csv=f"id,label\n{cell},a",
        test_dot_csv=f"id,label\n{cell},b",
    )
    for path, split in (tmp_path, "test"), (tmp_path / "test", None):
        with pytest.raises(ValueError, match="Its rows name other pictures"):
            read_dataset(path, tmp_path / "train.csv", split=split)
        assert pairs(read_dataset(path, tmp_path / "test.csv", split=split)) == [(1, "b")]
    (tmp_path / "test.csv").rename(tmp_path / "answers.csv")
    with pytest.warns(UserWarning, match="in several splits"):
        read_dataset(tmp_path, tmp_path / "answers.csv", split="test")


def test_labels_of_one_batch_pass_only_to_its_copy(tmp_path):
    write(tmp_path, "batch1/0.png", "batch2/0.png", labels_dot_csv="file,label\nbatch1/0.png,a")
    with pytest.raises(ValueError, match="Its rows name other pictures"):
        read_dataset(tmp_path / "batch2", tmp_path / "labels.csv")
    copy = shutil.copytree(tmp_path / "batch1", tmp_path / "copy")
    assert pairs(read_dataset(copy, tmp_path / "labels.csv")) == [(0, "a")]


@pytest.mark.parametrize(
    "other", ["holdout/a/3.png", "held_out/b/3.png", "unlabelled/3.png", "Unlabeled/3.png"]
)
def test_a_folder_beside_train_is_no_class(tmp_path, other):
    with pytest.warns(UserWarning, match="read only train"):
        assert pairs(read_dataset(write(tmp_path, "train/a/1.png", "train/b/2.png", other))) == [
            (0, "a"),
            (1, "b"),
        ]


def test_no_label_is_no_class(tmp_path):
    write(tmp_path, "1/1.png", "2/2.png", "no_label/3.png")
    with pytest.warns(UserWarning, match=r"3\.png: no_label marks unlabelled images"):
        assert read_dataset(tmp_path).labels.tolist() == [1, 2]
    assert len(read_dataset(tmp_path, label="none").images) == 3
    (tmp_path / "no_label" / "3.png").unlink()
    (tmp_path / "_undecided").mkdir()
    assert read_dataset(tmp_path).labels.tolist() == [1, 2]  # And no warning


def test_a_set_inside_itself_is_refused(tmp_path):
    with pytest.raises(ValueError, match="the folder cells holds a, b again"):
        read_dataset(write(tmp_path, "a/1.png", "b/2.png", "cells/a/1.png", "cells/b/2.png"))


def test_deeper_folders_are_merged_aloud(tmp_path):
    write(tmp_path, "greek/1/a.png", "greek/2/a.png", "latin/1/a.png")
    with pytest.warns(UserWarning, match=r"merged 3 deeper folders into 2 classes.*\{label\}/\{label\}/\*"):
        read_dataset(tmp_path)
    found = read_dataset(tmp_path, label_pattern="{label}/{label}/*")
    assert found.labels.tolist() == ["greek/1", "greek/2", "latin/1"]


def test_spellings_of_one_part(tmp_path):
    table = "file_name,label,split\n0.png,a,train\n1.png,b,Train\n2.png,a,test\n3.png,b,{}"
    write(tmp_path, *(f"{k}.png" for k in range(4)), metadata_dot_csv=table.format("TRAIN"))
    assert pairs(read_dataset(tmp_path, split="train")) == [(0, "a"), (1, "b"), (3, "b")]
    with pytest.warns(UserWarning, match="read only .*, of the splits .*training"):
        read_dataset(write(tmp_path, metadata_dot_csv=table.format("training")), split="train")


def test_a_zip_with_two_files_of_one_name(tmp_path):
    write(tmp_path, *(f"{k}.png" for k in range(4)))
    with zipfile.ZipFile(tmp_path / "twice.zip", "w") as archive, warnings.catch_warnings(action="ignore"):
        for k, number in enumerate("0120"):
            archive.write(tmp_path / f"{k}.png", f"a/{number}.png")
    with pytest.raises(ValueError, match=r"two different files named a/0\.png"):
        read_dataset(tmp_path / "twice.zip")


@pytest.mark.parametrize("classes", [["ID", "passport"], ["agreement", "bill"], ["label", "split"], ["cat"]])
def test_roboflows_columns_are_classes(tmp_path, classes):
    rows = [
        f"{k}.png, " + ", ".join(str(int(k == j)) for j in range(len(classes))) for k in range(len(classes))
    ]
    write(
        tmp_path,
        *(row[:5] for row in rows),
        _classes_dot_csv="\n".join([", ".join(["filename", *classes]), *rows]),
    )
    assert read_dataset(tmp_path).labels.tolist() == classes


@pytest.mark.parametrize("wrapped", [lambda x: x, lambda x: json.dumps([{"taxonomy": [x]}])])
def test_a_list_in_a_cell_is_one_label_or_is_left_out(tmp_path, wrapped):
    def read(*labels):
        lines = [json.dumps({"file_name": f"{k}.png", "label": wrapped(x)}) for k, x in enumerate(labels)]
        return read_dataset(write(tmp_path, "0.png", "1.png", metadata_dot_jsonl="\n".join(lines)))

    assert read(["a"], ["b"]).labels.tolist() == ["a", "b"]
    with pytest.warns(UserWarning) as said:
        found = read(["a"], ["a", "b"])
    assert "line 2: marks several classes" in str(said[0].message)
    assert pairs(found) == [(0, "a")] and len(found.refused) == 1


def test_names_that_a_tool_has_changed(tmp_path):
    write(tmp_path / "set", "scan (1).png", "001.bmp")
    table = (
        write(tmp_path, a_dot_csv="image,choice\n/data/upload/1/0f3a9c10-scan_1.png,x\n001.bmp,y") / "a.csv"
    )
    assert pairs(read_dataset(tmp_path / "set", table)) == [(0, "x"), (1, "y")]
    write(tmp_path / "ids", "001.bmp", "002.bmp")
    write(tmp_path, a_dot_csv="ID,label\n2,x\n1,y")
    assert pairs(read_dataset(tmp_path / "ids", table)) == [(0, "y"), (1, "x")]
    with pytest.raises(ValueError, match="'1' could be several"):
        read_dataset(write(tmp_path / "ids", "01.bmp"), table)


def test_parquet_is_refused_by_name(tmp_path):
    write(tmp_path, "batch1/1.png", "batch2/2.png", metadata_dot_parquet="PAR1")
    with (
        pytest.raises(ValueError, match=r"metadata\.parquet: is a Parquet file"),
        warnings.catch_warnings(action="ignore"),
    ):
        read_dataset(tmp_path)


@pytest.mark.parametrize("turn", range(1, 9))
def test_a_bad_exif_tag_does_not_stop_the_turn(tmp_path, turn):
    def saved(*tags):
        exif = b"Exif\0\0II*\0\x08\0\0\0" + struct.pack("<H", len(tags)) + b"".join(tags) + bytes(4)
        Image.fromarray(np.arange(240, dtype=np.uint8).reshape(12, 20)).save(tmp_path / "a.jpg", exif=exif)
        return tmp_path / "a.jpg"

    orientation = struct.pack("<HHII", 274, 3, 1, turn)
    with Image.open(saved(orientation)) as picture:
        expected = np.asarray(ImageOps.exif_transpose(picture))
    resolution_as_text = struct.pack("<HHI4s", 282, 2, 4, b"abc\0")
    assert np.array_equal(read_dataset(saved(orientation, resolution_as_text)).images[0], expected)


def test_lab(tmp_path):
    Image.new("RGB", (4, 4), (200, 60, 30)).convert("LAB").save(tmp_path / "a.tif")
    np.testing.assert_allclose(read_dataset(tmp_path).images[0, 0, 0], [200, 60, 30], atol=4)


@pytest.mark.filterwarnings("ignore:Skipped")
@pytest.mark.parametrize("kind", ["zip", "tar"])
def test_an_archive_reads_as_its_folder(tmp_path, kind):
    folder = write(tmp_path / "set", "0.png", "1.png")
    (folder / "metadata.csv").write_text("file_name,label\n0.png,é\n1.png,b", "utf-16")
    for k in range(3):
        np.save(folder / f"mask{k}.npy", np.ones((4, 4)))
    archive = shutil.make_archive(folder, kind, folder)
    if kind == "tar":
        with tarfile.open(archive, "a") as tar:
            link = tarfile.TarInfo("latest")
            link.type, link.linkname = tarfile.SYMTYPE, "gone"
            tar.addfile(link)
    assert pairs(read_dataset(archive, encoding="utf-16")) == [(0, "é"), (1, "b")]


@pytest.mark.parametrize("mark", [",", ";", "\t"])
@pytest.mark.parametrize("remark", ["page 2, of 9; faint", "two\nlines"])
@pytest.mark.parametrize("columns", [1, 4])
def test_columns_of_remarks_are_named(tmp_path, mark, remark, columns):
    names = ["label", "p0", "p1", "p2", "p3", *(f"remark {'abcdef'[k]}" for k in range(columns))]
    rows = [[label, "0", "9", "9", str(k), *[f'"{remark}"'] * columns] for k, label in enumerate("xyx")]
    write(tmp_path, a_dot_csv="\n".join(map(mark.join, [names, *rows])))
    with pytest.warns(UserWarning, match="remark a"):
        assert read_dataset(tmp_path / "a.csv").images[:, 1, 1].tolist() == [0, 1, 2]


@pytest.fixture
def pool(tmp_path):
    images, labels = (part[:600:20] for part in load_digits())
    for k, image in enumerate(images):
        copy_into(tmp_path / "pool", f"{k}.png", png(image))
    return images, np.array(["a", "A", "50%"])[labels]


def png(image):
    Image.fromarray(np.uint8(255 * image)).save(content := io.BytesIO(), "png")
    return content.getvalue()


@pytest.mark.filterwarnings("default")
def test_a_second_sort_puts_no_picture_in_two_classes(tmp_path, pool, capsys):
    for labels, code in (pool[1], 0), (pool[1], 0), (pool[1][::-1], 1):
        save_model(SRMClassifier(order=1).fit(pool[0], labels), model := tmp_path / "model.npz")
        assert run(capsys, "predict", model, tmp_path / "pool", "--sort-into", tmp_path / "sorted")[0] == code
        assert len(list((tmp_path / "sorted").rglob("*.png"))) == 30


def test_a_full_disk_leaves_no_broken_picture(tmp_path, monkeypatch):
    def half(path, content):
        path.write_text("on")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", half)
    with pytest.raises(OSError, match="No space"):
        copy_into(tmp_path, "1.png", b"one")
    assert not list(tmp_path.iterdir())


NAMES = ["a", "B", "7", "007", "é", "train", "label", "ID", "x y", "50%", "y", "NA", "#", "a,b", "1.5"]


@settings(max_examples=200)
@given(st.randoms(use_true_random=True))
def test_a_known_set_comes_back_exactly_or_is_refused(random):
    classes, choose = random.sample(NAMES, random.randint(2, 3)), random.choice
    layout = choose(["folders", "metadata", "roboflow", "file", "jsonl"])
    labels = [*classes, *random.choices(classes, k=3)]
    part, other = choose([("", None), ("train", "test"), ("Train", "val"), ("train", "holdout")])
    stem, suffix, mark = (
        choose(["{}", "{:03}", "scan ({})"]),
        choose([".png", ".PNG", ".bmp"]),
        choose(",;\t"),
    )
    with TemporaryDirectory() as scratch, warnings.catch_warnings(record=True, action="always") as said:
        base = (root := Path(scratch, "set")) / choose(["", "inner"])
        files = [
            Path(label if layout == "folders" else "", stem.format(k) + suffix)
            for k, label in enumerate(labels)
        ]
        spare = [Path("no_label" if layout == "folders" else "", "spare.png")] * choose([0, 1])
        write(base, *(part / file for file in files + spare), *(other / file for file in files if other))
        cells = [str(file) if layout != "file" else choose([file.name, file.stem]) for file in files[:1]]
        cells = [file.stem if cells[0] == files[0].stem else str(file) for file in files]
        rows, header = (
            [[cell, label] for cell, label in zip(cells, labels, strict=True)],
            ["file_name", "label"],
        )
        if layout == "roboflow":
            rows, header = (
                [[c, *(str(int(x == k)) for k in classes)] for c, x in rows],
                ["filename", *classes],
            )
        random.shuffle(rows)
        lines = [mark.join(f'"{cell}"' if mark in cell else cell for cell in row) for row in [header, *rows]]
        lines = choose([[], ["Batch 2"], [""]]) + lines + choose([[], [mark]])
        lines = (
            [json.dumps(dict(zip(header, row, strict=True))) for row in rows] if layout == "jsonl" else lines
        )
        name = {"metadata": "metadata.csv", "jsonl": "metadata.jsonl", "roboflow": "_classes.csv"}.get(layout)
        table = base / part / name if name else Path(scratch, "train.csv")
        table.write_text(choose(["\n", "\r\n"]).join(lines), choose(["utf-8", "utf-8-sig"]))
        path = shutil.make_archive(root, kind, root) if (kind := choose([None, "zip", "gztar"])) else root
        try:
            found = read_dataset(path, table if layout == "file" else None, split=part or None)
        except ValueError:
            assert layout != "folders", "plain folders are never in doubt"
            return
    assert pairs(found) == list(enumerate(labels))
    assert any("spare.png" in str(each.message) for each in said) == bool(spare)
