"""Labels as tools and people export them: a bad row is left out and named, and the exit code tells."""

import json
import re
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from test_accounting import pairs, write
from test_layouts import run

from srm_nb import load_model, read_dataset

pytestmark = pytest.mark.filterwarnings("error")

FILES, LABELS = [f"{k}.png" for k in range(12)], ["bag", "007", "NA"] * 4
TABLE = pd.DataFrame({"file": FILES, "label": LABELS})
ALL = list(enumerate(LABELS))


def read_aloud(*arguments, **options):
    with pytest.warns(UserWarning) as said:
        found = read_dataset(*arguments, **options)
    return found, "\n".join(str(each.message) for each in said)


def save_digits(folder, digits, name):
    for k, (image, label) in enumerate(zip(digits[0][:400:20], digits[1][:400:20], strict=True)):
        path = folder / name.format(k=k, label=label, half=k % 2)
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.uint8(255 * image)).save(path)


def test_every_pair_of_spellings_is_named(tmp_path):
    TABLE.assign(label=["bag", "Bag", "bag ", "coat", "coat", "Coat"] * 2).to_csv(tmp_path / "a.csv")
    _, said = read_aloud(write(tmp_path, *FILES), tmp_path / "a.csv")
    assert re.findall(r"'(\w+)' is read as a separate class. Is '(\w+)'", said) == [
        ("Bag", "bag"),
        ("Coat", "coat"),
    ]


def test_ecotaxas_row_of_types_is_left_out(tmp_path):
    rows = [f"{file}\t0\t{label}\t{k}" for k, (file, label) in enumerate(TABLE.to_numpy())]
    lines = ["img_file_name\timg_rank\tcategory_name\tobject_area", "[t]\t[f]\t[t]\t[f]", *rows]
    write(tmp_path, *FILES, export_dot_tsv="\n".join(lines))
    found, said = read_aloud(tmp_path, tmp_path / "export.tsv", label="category_name")
    assert pairs(found) == ALL and "line 2: '[t]' is not among the pictures" in said


def test_pictures_on_which_two_people_differ_are_left_out(tmp_path, digits, capsys):
    save_digits(tmp_path / "pictures", digits, "{k}.png")
    first = pd.DataFrame(
        {"annotator": 1, "choice": digits[1][:400:20], "image": [f"{k}.png" for k in range(20)]}
    )
    second = first[:6].assign(annotator=2, choice=[0, 1, 0, 1, 0, 1])
    pd.concat([first, second]).to_csv(table := tmp_path / "export.csv", index=False)
    code, out, err = run(capsys, "fit", tmp_path / "pictures", "--labels", table, "--out", tmp_path / "m.npz")
    assert re.findall(r"'(\d)\.png' is listed twice, as '0' and '1'", err) == ["1", "3", "5"]
    assert code == 1 and "17 images" in out and load_model(tmp_path / "m.npz").classes_.tolist() == [0, 1]


def test_a_deleted_picture_is_named_but_a_table_of_other_pictures_is_refused(tmp_path):
    TABLE.to_csv(table := tmp_path / "a.csv", index=False)
    found, said = read_aloud(write(tmp_path / "most", *FILES[:11]), table)
    assert pairs(found) == ALL[:11] and found.refused == (f"{table}, line 13",) and "'11.png'" in said
    with pytest.raises(ValueError, match="4 of its 12 rows"):
        read_dataset(write(tmp_path / "others", *FILES[:8]), table)


def test_a_workbook(tmp_path, monkeypatch):
    pytest.importorskip("openpyxl")
    write(tmp_path, *FILES)
    with pd.ExcelWriter(path := tmp_path / "labels.xlsx") as book:
        pd.DataFrame(["Batch 2"]).to_excel(book, header=False, index=False)
        TABLE[::-1].assign(note="faint,\ttorn").to_excel(book, index=False, startrow=2)
    assert pairs(read_dataset(tmp_path, path)) == pairs(read_dataset(path)) == ALL
    with pd.ExcelWriter(path) as book:
        TABLE.assign(label=[*range(11), None]).to_excel(book, index=False)
        TABLE.to_excel(book, sheet_name="old")
    found, said = read_aloud(tmp_path, path)
    assert found.labels.tolist() == list(range(11)) and "worksheet old" in said
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(ImportError, match="needs the extra 'excel'"):
        read_dataset(tmp_path, path)


def test_label_studios_json(tmp_path):
    def annotation(*choices, cancelled=False):
        return {"was_cancelled": cancelled, "result": [{"type": "choices", "value": {"choices": choices}}]}

    tasks = [
        {"id": k, "data": {"image": f"/data/upload/1/0f3a9c1e-{file}"}, "annotations": [annotation(label)]}
        for k, (file, label) in enumerate(TABLE.to_numpy())
    ]
    tasks[0]["annotations"].append(annotation("coat", cancelled=True))
    write(tmp_path, *FILES, export_dot_json=json.dumps(tasks[::-1], indent=2))
    assert pairs(read_dataset(tmp_path, tmp_path / "export.json")) == ALL
    tasks[9]["annotations"].append(annotation("coat"))
    tasks[10]["annotations"], tasks[11]["annotations"] = [annotation("bag", "coat")], []
    found, said = read_aloud(write(tmp_path, export_dot_json=json.dumps(tasks)), tmp_path / "export.json")
    assert pairs(found) == ALL[:9] and len(found.refused) == 2 and "entry 11: marks several" in said
    with pytest.raises(ValueError, match="an object for each picture"):
        read_dataset(write(tmp_path, export_dot_json='{"images": []}'), tmp_path / "export.json")


def test_the_advice_for_edge_impulses_export_works(tmp_path, digits, capsys):
    save_digits(tmp_path / "export", digits, "training/{label}.a{k}f.jpg")
    fit = "fit", tmp_path / "export", "--out", tmp_path / "m.npz"
    code, _, err = run(capsys, *fit)
    assert code == 1 and "--label-pattern" in err and "{label}.*.jpg" in err
    assert run(capsys, *fit, "--label-pattern", "{label}.*.jpg")[0] == 0


@pytest.mark.parametrize("mask", ["MASK/{}.png", "ground_truth/NG/{}_mask.png", "NG/{}.png"])
def test_masks_are_left_out_and_faces_with_masks_are_not(tmp_path, mask):
    def save(name, levels):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(levels).save(tmp_path / name)

    photos = np.random.default_rng(0).integers(256, size=(4, 16, 16), dtype=np.uint8)
    for k, label in enumerate(["NG", "NG", "OK", "OK"]):
        save(f"{label}/{k}.jpg", photos[k])
    for k in range(2):
        save(mask.format(k), photos[k] > 240)
    found, said = read_aloud(tmp_path)
    assert found.labels.tolist() == ["NG", "NG", "OK", "OK"] and "1 more: masks of other pictures" in said
    assert len(read_dataset(tmp_path, label="none").sources) == 6
    for k in range(2):
        save(mask.format(k), photos[k + 2])
    assert len(read_dataset(tmp_path, label_pattern="{label}/*").sources) == 6


def test_each_command_advises_only_options_that_it_has(tmp_path, digits, capsys):
    save_digits(folder := tmp_path / "nested", digits, "{label}/{half}/{k}.png")
    model = tmp_path / "m.npz"
    for command in ("fit", folder, "--out", model), ("evaluate", model, folder):
        advised = set(re.findall("--[a-z-]+", run(capsys, *command)[2]))
        with pytest.raises(SystemExit):
            run(capsys, command[0], "--help")
        assert "--label-pattern" in advised and advised <= set(
            re.findall("--[a-z-]+", capsys.readouterr().out)
        )
