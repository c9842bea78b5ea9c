"""One test of a batch, behind every way to predict; and sheets that lie turned."""

import re
import warnings

import dask.array as da
import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage
from test_cli import run, table
from test_sheets import DIGITS, LABELS, drawn, random_rows

from srm_nb import SRMClassifier, load_model, read_dataset, save_model
from srm_nb.io._regions import sheet_labels
from srm_nb.regions._grids import cut_sheet

pytestmark = pytest.mark.filterwarnings("default")
GRID = (5, 8)


def said(call, *arguments, **options):
    with warnings.catch_warnings(record=True, action="always") as caught:
        call(*arguments, **options)
    return " ".join(str(each.message) for each in caught)


def saved(folder, pictures, labels):
    for k, (picture, label) in enumerate(zip(pictures, labels, strict=True)):
        (folder / str(label)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.uint8(picture)).save(folder / str(label) / f"{k}.png")
    return folder


def all_that_is_said(model, pictures, labels, folder, capsys):
    """By each way to predict."""
    methods = model.predict, model.predict_proba, model.decision_function
    words = [said(method, pictures) for method in methods]
    words += [said(model.score, pictures, labels), said(model.accept, pictures, 0.2)]
    save_model(model, file := folder / "model.npz")
    new = saved(folder / "new", pictures, labels)
    for options in [], ["--reject", "0.5", "--top", "2"], ["--target-error", "0.2"]:
        words.append(run(capsys, "predict", file, new, *options)[2])
    words.append(run(capsys, "predict", file, *new.glob("*/*"))[2])
    return [*words, run(capsys, "evaluate", file, new)[2]]


@pytest.fixture(scope="module")
def of_digits():
    return SRMClassifier().fit(255 * DIGITS[::10], LABELS[::10])


def test_a_mirrored_batch_is_named_though_few_images_are_unfamiliar(of_digits, tmp_path, capsys):
    rows = np.r_[1:200:5, 401:1600:80]  # Mostly 0s, which a mirror hardly changes
    mirrored = 255 * DIGITS[rows, :, ::-1]
    assert np.mean(of_digits.familiarity(mirrored) < 0.05) < 0.4
    for words in all_that_is_said(of_digits, mirrored, LABELS[rows], tmp_path, capsys):
        assert "look mirrored" in words
    assert "look mirrored" in said(of_digits.predict, da.from_array(mirrored, 50))


def test_a_slip_is_named_for_a_model_that_reads_textures():
    large = np.kron(DIGITS[::10], np.ones((2, 2)))
    model = SRMClassifier(views="scattering").fit(large[::2], LABELS[::20])
    assert "look upside down" in said(model.predict, large[1::8, ::-1, ::-1])
    assert not said(model.predict, large[1::8])


def test_ordinary_batches_seldom_warn(of_digits):
    rng, new = np.random.default_rng(0), np.flatnonzero(np.arange(2000) % 10)
    pools = [new] * 10 + [new[LABELS[new] == digit] for digit in range(10)]
    batches = [
        rng.choice(own, size, replace=False) for own in pools for size in (1, 1, 1, 2, 3, 5, 8, 20, 60, 150)
    ]
    assert np.mean([bool(said(of_digits.predict, 255 * DIGITS[rows])) for rows in batches]) <= 0.01


def coin(rng, kind, side):
    y, x = np.indices((side, side)) - side / 2
    radius = np.hypot(y, x) / side
    face = np.where(radius < 0.43, 190 - 70 * (np.abs(radius - 0.12 * kind) < 0.06), 50)
    return face + rng.normal(0, 3, face.shape)


def test_a_photograph_of_many_coins_is_named_by_every_way_to_predict(tmp_path, capsys):
    rng, kinds = np.random.default_rng(0), np.arange(60) % 3
    coins = [coin(rng, kind, rng.integers(30, 40)) for kind in kinds]
    model = SRMClassifier().fit(coins[:45], kinds[:45])
    tray = np.block([[coin(rng, rng.integers(3), 36) for _ in range(6)] for _ in range(5)])
    for words in all_that_is_said(model, [tray], [0], tmp_path, capsys):
        assert "hold several objects (about 30 in image 1)" in words
    assert "in image 16)" in said(model.predict, [*coins[45:], tray])
    assert not said(model.predict, coins[45:])


def test_the_pool_that_was_learnt_from_has_its_held_out_confidence(tmp_path, capsys):
    pool, truth = DIGITS[1::4], LABELS[1::4]
    model = SRMClassifier(views="pixels").fit(DIGITS[::50], LABELS[::50], unlabelled=pool)
    report, chances, guesses = model.pool_report_, model.predict_proba(pool), model.predict(pool)
    assert np.array_equal(chances.argmax(axis=1), guesses) and np.allclose(chances.sum(axis=1), 1)
    agreed = report[report.prediction == guesses[report.row]]
    np.testing.assert_allclose(chances.max(axis=1)[agreed.row], agreed.confidence)
    assert chances.max(axis=1)[report.drop(agreed.index).row].max() < 0.5 + 1e-9
    assert abs(chances.max(axis=1).mean() - np.mean(guesses == truth)) < 0.05
    save_model(model, tmp_path / "model.npz")
    np.savez(tmp_path / "pool.npz", X=pool)
    out = run(capsys, "predict", tmp_path / "model.npz", tmp_path / "pool.npz")[1]
    np.testing.assert_allclose(table(out).confidence, chances.max(axis=1), atol=1e-5)


def test_a_target_error_warns_of_a_class_that_the_model_cannot_see(tmp_path, capsys):
    parts, bad = 255 * DIGITS[LABELS == 0], np.arange(200) % 40 == 0  # Its defects do not show at all
    model = SRMClassifier(views="pixels").fit(parts[:160], np.where(bad[:160], "defective", "good"))
    assert "4 of its 4 held-out examples of defective" in said(model.accept, parts[160:], 0.1)
    save_model(model, tmp_path / "model.npz")
    np.savez(tmp_path / "new.npz", X=parts[160:])
    err = run(capsys, "predict", tmp_path / "model.npz", tmp_path / "new.npz", "--target-error", "0.1")[2]
    assert "mix of classes" in err and "mix" not in said(model.predict, parts[160:])


def test_a_target_error_warns_of_another_mix_in_a_dask_array_too(of_digits):
    usual, mostly_eights = 255 * DIGITS[1::10], 255 * DIGITS[np.r_[1:2000:20, 1601:1800:2]]
    for batch in mostly_eights, da.from_array(mostly_eights, 100):
        assert "are predicted as 8" in said(of_digits.accept, batch, 0.2)
    assert not said(of_digits.accept, usual, 0.2)


def page(seed, grid=GRID):
    rows = random_rows(grid, seed)
    return np.uint8(drawn(rows)[0]), LABELS[rows]


def write(path, picture, labels=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(picture).save(path)
    if labels is not None:
        np.savetxt(path.with_suffix(".csv"), labels, "%d", ",")


@pytest.fixture(scope="module")
def of_sheets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sheets")
    for seed in range(3):
        write(folder / f"{seed}.png", *page(seed))
    known = read_dataset(folder, grid=GRID)
    save_model(SRMClassifier().fit(known.images, known.labels), folder.parent / "of_sheets.npz")
    return folder.parent / "of_sheets.npz"


@pytest.mark.parametrize("grid", [GRID, (6, 6)])
def test_turned_sheets_are_read_upright(of_sheets, grid, tmp_path, capsys):
    pages, size = [page(10 + turns, grid) for turns in range(4)], "{}x{}".format(*grid)
    for turns, (picture, labels) in enumerate(pages):
        write(tmp_path / "new" / f"{turns}.png", np.rot90(picture, turns), labels)
    truth, new = np.array([labels for _, labels in pages]), tmp_path / "new"
    code, out, err = run(capsys, "predict", of_sheets, new, "--grid", size, "--tables", tmp_path / "read")
    assert code == 0 and err.count("Turned") == 3 and "warning" not in err
    read = np.array([np.loadtxt(tmp_path / "read" / f"{turns}.csv", delimiter=",") for turns in range(4)])
    assert (read == truth).mean(axis=(1, 2)).min() > 0.85
    assert np.array_equal(table(out).prediction.astype(int), read.ravel())
    assert len({read_dataset(picture).images.shape for picture in tmp_path.glob("read/*.png")}) == 1
    assert f" {np.sum(read != truth)} of " in run(capsys, "evaluate", of_sheets, new, "--grid", size)[1]

    # For training, the labels alone tell the same.
    by_model = read_dataset(new, grid=grid, label="none", model=load_model(of_sheets))
    assert np.array_equal(read_dataset(new, grid=grid).images, by_model.images)


def test_a_sheet_that_is_not_turned_is_named(of_sheets, tmp_path, capsys):
    for seed in range(20, 25):
        write(tmp_path / f"{seed}.png", page(seed)[0])
    assert not said(read_dataset, tmp_path, grid=GRID)
    write(tmp_path / "22.png", np.rot90(page(22)[0], 2))
    assert said(read_dataset, tmp_path, grid=GRID).startswith(f"{tmp_path / '22.png'}: seems to be turned")
    write(tmp_path / "22.png", np.fliplr(page(22)[0]))
    write(tmp_path / "tall.png", page(25, GRID[::-1])[0])
    code, _, err = run(capsys, "predict", of_sheets, tmp_path, "--grid", "5x8")
    assert "22.png: The images look mirrored" in err and err.count("The images") == 1
    assert code == 1 and "tall.png: found no grid of 5x8" in err and "Turned" not in err


@pytest.mark.parametrize(("mode", "compression"), [("L", "tiff_lzw"), ("1", "group4")])
def test_each_page_of_a_tiff_is_a_sheet(of_sheets, mode, compression, tmp_path, capsys):
    pictures, truth = zip(*map(page, range(30, 33)), strict=True)
    first, *others = (Image.fromarray(each).convert(mode, dither=Image.Dither.NONE) for each in pictures)
    others[0] = others[0].rotate(180)
    first.save(scan := tmp_path / "scan.tif", save_all=True, append_images=others, compression=compression)
    np.savetxt(tmp_path / "scan.csv", np.vstack(truth), "%d", ",")
    found = read_dataset(tmp_path, grid=GRID)
    assert np.array_equal(found.labels, np.ravel(truth)) and len(set(found.groups)) == 3
    assert found.sources[49] == f"{scan}[page 2][row 2, column 2]"
    assert run(capsys, "predict", of_sheets, scan, "--grid", "5x8", "--tables", tmp_path / "read")[0] == 0
    for number, labels in enumerate(truth, 1):
        assert (
            np.mean(np.loadtxt(tmp_path / "read" / f"scan.page{number}.csv", delimiter=",") == labels) > 0.8
        )
    first.save(pdf := tmp_path / "scan.pdf", save_all=True, append_images=others)
    assert "is a PDF" in run(capsys, "predict", of_sheets, pdf)[2]
    read = table(run(capsys, "predict", of_sheets, pdf, "--grid", "5x8")[1])
    assert np.mean(read["prediction"].astype(int) == np.ravel(truth)) > 0.8


def test_pages_that_a_tiff_calls_channels_are_one_sheet(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.array([page(0)[0]] * 2), imagej=True, metadata={"axes": "CYX"})
    assert len(read_dataset(tmp_path / "a.tif", grid=GRID).sources) == 40


@pytest.mark.parametrize(
    ("header", "last"), [("A,B,C,D,E,F", ",,,,,"), ("A,B,C,D,E,F", ""), ("1,2,3,4,5,6", ",,,,,")]
)
def test_a_header_above_a_blank_last_row_is_refused(header, last, tmp_path):
    rows = [",".join(map(str, row)) for row in LABELS[random_rows((7, 6))]]
    with pytest.raises(ValueError, match="line 1: looks like a header"):
        sheet_labels(tmp_path, [header, *rows, last], (8, 6))
    assert sheet_labels(tmp_path, [*rows, ",,,,,"], (8, 6))[-7:] == [rows[-1][-1], *[""] * 6]
    assert "".join(sheet_labels(tmp_path, ["a,b,c", "d,e,f"], (2, 3))) == "abcdef"


def test_a_title_and_an_empty_row_above_a_sheets_table_make_no_header(tmp_path):
    with pytest.warns(UserWarning, match="line 1: a title"):
        assert "".join(sheet_labels(tmp_path, ["Page 2,,", ",,", "a,b,c", "c,a,a"], (2, 3))) == "abccaa"


def test_a_mosaic_is_not_cut_into_blocks_of_tiles():
    noise = np.random.default_rng(0).random((6 * 24, 8 * 24, 3))
    smooth = ndimage.gaussian_filter(noise, (4, 4, 0))
    # Some neighbours look alike, so one cut of each direction does not show.
    steps = np.add.outer([0, 0, 1, 0, 1, 0], [0, 0, 1, 0, 1, 0, 1, 0])
    mosaic = np.uint8(300 * smooth * [1, 0.8, 0.6] + 30 * np.kron(steps, np.ones((24, 24)))[..., None])
    with pytest.raises(ValueError, match="found no grid of 2x2"):
        cut_sheet(mosaic, (2, 2))


def test_a_corrected_table_is_kept_and_another_is_renewed(of_sheets, tmp_path, capsys):
    command = "predict", of_sheets, tmp_path / "new", "--grid", "5x8", "--tables", tmp_path / "read"
    for seed in (40, 41):
        write(tmp_path / "new" / f"{seed}.png", page(seed)[0])
    run(capsys, *command)
    corrected, other = tmp_path / "read" / "40.csv", tmp_path / "read" / "41.csv"
    corrected.write_text(mine := "x" + corrected.read_text()[1:])
    before = other.read_text()
    code, _, err = run(capsys, *command, "--reject", "1")
    assert (
        code == 0
        and "40.csv: may have been corrected" in err
        and re.search(r"Tables written into .*: 1\n", err)
    )
    assert corrected.read_text() == mine and other.read_text() != before


def test_no_folder_above_the_data_gets_into_the_model_or_the_report(tmp_path, capsys):
    home = tmp_path / "private place"
    for seed in range(2):
        picture, labels = page(seed)
        labels[0, 0] = (labels[0, 0] + 5) % 10  # For the report's list of suspects
        write(home / "scans" / f"{seed}.png", picture, labels)
    write(home / "scans" / "other.png", page(3, (4, 4))[0])  # For its warnings
    model, report = tmp_path / "model.npz", tmp_path / "report.html"
    run(capsys, "fit", home / "scans", "--grid", "5x8", "--out", model, "--report", report)
    assert load_model(model).group_report_.index.tolist() == ["0.png", "1.png"]
    text = report.read_text("utf-8")
    assert "other.png: found no grid" in text and "[row 1, column 1]" in text and "private" not in text
    assert not any("private".encode(code) in model.read_bytes() for code in ("utf-8", "utf-32-le"))


def test_the_commands_pass_the_network_on(of_sheets, capsys, monkeypatch):
    def refuse(path, features=None):
        raise ValueError(f"asked for {features}")

    for module in "app._inputs", "io._models":
        monkeypatch.setattr(f"srm_nb.{module}.read_model", refuse)
    for command in (
        ["predict", of_sheets],
        ["evaluate", of_sheets],
        ["suggest", "--count", 1, "--model", of_sheets],
    ):
        assert "asked for some/network" in run(capsys, *command, "data", "--features", "some/network")[2]
