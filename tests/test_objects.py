"""Scenes that are drawn here: things that touch, pictures with nothing, strings, and files of boxes."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont
from test_cli import run, table

from srm_nb import Finder, load_model, read_dataset
from srm_nb.app._job import Job
from srm_nb.engine._budget import BUDGET
from srm_nb.regions._regions import EDGES, Objects, Score, clashes, overlaps, tally

COLUMNS = ["file", *EDGES, "label"]


def scene(seed, count=8):
    """Discs and squares in pairs that touch, with their boxes and classes."""
    rng, picture, rows = np.random.default_rng(seed), Image.new("L", (150, 110), 200), []
    for k in range(count):
        x, y = 10 + 70 * (k // 2 % 2) + 21 * (k % 2), 12 + 50 * (k // 4) + int(rng.integers(12))
        label, pen = rng.choice(["disc", "=square"]), ImageDraw.Draw(picture)
        (pen.ellipse if label == "disc" else pen.rectangle)((x, y, x + 21, y + 21), int(rng.integers(40, 90)))
        rows.append([x, y, x + 22, y + 22, str(label)])
    return np.uint8(np.asarray(picture) + rng.normal(0, 4, (110, 150))), rows


def written(folder, seeds, counts):
    folder.mkdir()
    rows = []
    for seed, count in zip(seeds, counts, strict=True):
        picture, own = scene(seed, count)
        Image.fromarray(picture).save(folder / f"{seed}.png")
        rows += [[f"{seed}.png", *row] for row in own or [[None] * 5]]
    pd.DataFrame(rows, columns=COLUMNS).to_csv(folder / "boxes.csv", index=False)
    return pd.DataFrame(rows, columns=COLUMNS)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    from srm_nb.cli import main

    home = tmp_path_factory.mktemp("finder")
    written(home / "train", range(5), [8] * 5)
    assert main(["fit", str(home / "train"), "--objects", "--out", str(home / "finder.npz")]) == 0
    return home / "finder.npz"


def test_things_that_touch_are_counted_and_nothing_is_found_in_nothing(model, tmp_path, capsys):
    truth = written(new := tmp_path / "new", [10, 11, 12], [8, 5, 0])
    (new / "broken.png").write_bytes(b"no picture")
    counts, marked = tmp_path / "counts.csv", tmp_path / "marked"
    code, out, err = run(capsys, "predict", model, new, "--counts", counts, "--marked", marked)
    assert code == 1 and "broken.png" in err
    assert list(table(out)) == ["source", *EDGES, "prediction", "confidence"]
    assert pd.read_csv(counts)["total"].tolist() == [8, 5, 0] and len(list(marked.iterdir())) == 3
    assert pd.read_csv(counts)["disc"].sum() == sum(truth["label"] == "disc")
    (new / "broken.png").unlink()
    assert "13 found and classified correctly, 0 missed, 0 false" in run(capsys, "evaluate", model, new)[1]
    (tmp_path / "found.csv").write_text(out)  # What predict writes is a table of boxes
    assert "0 missed, 0 false" in run(capsys, "evaluate", model, new, "--labels", tmp_path / "found.csv")[1]
    assert "not overwritten" in run(capsys, "predict", model, new, "--counts", tmp_path / "found.csv")[2]


def test_a_picture_that_two_files_annotate_gets_that_cause_alone(model, tmp_path, capsys):
    written(new := tmp_path / "new", [10, 11], [8, 5]).query("file == '10.png'").to_csv(new / "b.csv")
    code, _, err = run(capsys, "evaluate", model, new)
    assert code == 1 and "annotated twice" in err and "no boxes or text" not in err


def test_a_finder_takes_any_picture_within_its_limits(model, monkeypatch):
    finder, (picture, _) = load_model(model), scene(20)
    odd = [np.zeros((1, 1)), np.full((60, 3), 255, np.uint8), scene(21, 0)[0]]
    found = finder.predict([picture, picture / 255, np.dstack([picture] * 3), *odd])
    assert found["picture"].value_counts().to_dict() == {0: 8, 1: 8, 2: 8}
    with pytest.raises(ValueError, match="Image 0: has 9,000,000 pixels"):
        finder.predict([np.zeros((3000, 3000), np.uint8)])
    monkeypatch.setattr(BUDGET, "proposals", 10)
    with pytest.raises(ValueError, match="over 10 candidate boxes"):
        finder.predict([picture])


def test_what_cannot_be_learnt_is_refused(model, capsys):
    picture, rows = scene(0)
    one = pd.DataFrame([[0, *row] for row in rows], columns=["picture", *EDGES, "label"])
    for given_, cause in [
        ({"boxes": one}, "two or more pictures"),
        ({"boxes": one.assign(picture=2)}, "positions in the list"),
        ({"texts": ["1"]}, "a str for each"),
        ({"texts": ["1" * 30] * 2}, "Too few pictures"),
        ({}, "either boxes or texts"),
    ]:
        with pytest.raises(ValueError, match=cause):
            Finder().fit([picture, picture], **given_)
    folder = model.with_name("train")
    assert "not for a finder" in run(capsys, "fit", folder, "--objects", "--balanced", "--out", model)[2]
    assert "whole pictures" in run(capsys, "predict", model, folder, "--grid", "2x2")[2]


def test_strings_are_learnt_from_their_texts_alone(tmp_path, capsys):
    rng, texts = np.random.default_rng(0), {}
    for k in range(15):
        folder = tmp_path / ("train" if k < 12 else "new")
        folder.mkdir(exist_ok=True)
        texts[f"{k}.png"] = text = "0" + "".join(rng.choice(list("047"), 2)) if k < 14 else ""
        picture, pitch = Image.new("L", (70, 32), 220), 13 if k % 3 == 0 else 18  # A third of them touch
        for place, character in enumerate(text):
            corner = 4 + pitch * place, int(rng.integers(3))
            ImageDraw.Draw(picture).text(corner, character, 40, ImageFont.load_default(24))
        Image.fromarray(np.uint8(np.asarray(picture) + rng.normal(0, 3, (32, 70)))).save(folder / f"{k}.png")
    pd.DataFrame(list(texts.items())[:12], columns=["file", "text"]).to_csv(tmp_path / "t.csv", index=False)
    options = "--objects", "--labels", tmp_path / "t.csv", "--out", tmp_path / "m.npz"
    assert "read exactly" in run(capsys, "fit", tmp_path / "train", *options)[1]
    found = table(run(capsys, "predict", tmp_path / "m.npz", tmp_path / "new")[1])
    assert found["prediction"].tolist() == list(texts.values())[12:]


def test_faulty_boxes_are_named_and_the_others_are_images(tmp_path):
    written(folder := tmp_path / "scenes", [0, 1], [8, 8])
    entries = [
        (1, 1, [10, 12, 22, 22]),
        (1, 9, [10, 12, 22, 22]),
        (1, 1, [500, 0, 9, 9]),
        (2, 1, [0, 0, 9, 9]),
    ]
    coco = {
        "images": [{"id": 1, "file_name": "0.png"}, {"id": 2, "file_name": "gone.png"}],
        "annotations": [
            dict(zip(["image_id", "category_id", "bbox"], each, strict=True)) for each in entries
        ],
        "categories": [{"id": 1, "name": "disc"}],
    }
    (tmp_path / "coco.json").write_text(json.dumps(coco))
    with pytest.warns(UserWarning) as caught:
        found = read_dataset(folder, boxes=tmp_path / "coco.json")
    said = " ".join(str(each.message) for each in caught)
    assert all(cause in said for cause in ["class 9", "outside its picture", "gone.png"])
    assert found.sources == [f"{folder / '0.png'}[x 10-32, y 12-34]"] and len(found.refused) == 3


def test_boxes_are_regions_for_a_classifier_and_for_a_job(tmp_path, capsys):
    truth = written(folder := tmp_path / "scenes", range(3), [8] * 3)
    assert run(capsys, "fit", folder, "--boxes", folder, "--out", tmp_path / "m.npz")[0] == 0
    run(capsys, "predict", tmp_path / "m.npz", folder, "--boxes", folder, "--counts", tmp_path / "n.csv")
    assert pd.read_csv(tmp_path / "n.csv")["disc"].sum() == sum(truth["label"] == "disc")
    assert Job(folder, tmp_path / "job", boxes=folder).source.names[0].startswith("0.png[x 10-32, y ")


@given(st.integers(0, 999), st.integers(0, 40), st.sampled_from([0.1, 0.5]))
def test_suppression_is_that_of_all_pairs(seed, count, most):
    rng = np.random.default_rng(seed)
    corners, scores, kept = rng.uniform(0, 60, (count, 2)), rng.random(count), []
    boxes = np.hstack([corners, corners + rng.uniform(1, 40, (count, 2))])
    for k in np.argsort(-scores):
        if (overlaps(boxes[[k]], boxes[kept]) <= most).all():
            kept.append(k)
    assert [k for k, _ in clashes(boxes, scores, most)] == kept
    whole = Objects(boxes[kept], np.zeros(len(kept)))
    half = Objects(*(part[::2] for part in whole))
    expected = 1 - 2 * len(half.boxes) / (len(kept) + len(half.boxes)) if kept else 0
    assert np.isclose(Score.of([tally(half, whole)] * 2).error, expected)
