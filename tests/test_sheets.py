"""Sheets that are drawn here, and then turned, shaded and bent."""

import csv

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from scipy import ndimage
from test_cli import run

from srm_nb import SRMClassifier, label_page, load_digits, read_dataset, save_model
from srm_nb.regions._grids import cut_sheet

DIGITS, LABELS = load_digits()
SIDE = 48


def drawn(rows, kind="ruled"):
    """A page with the digits at `rows`, and a picture of the same size that numbers its cells from 1."""
    (high, wide), step = rows.shape, SIDE + 14 * (kind == "boxes")
    page = Image.new("L", (wide * step + 200, high * step + 200), 255)
    draw, numbers = ImageDraw.Draw(page), np.zeros(page.size[::-1])
    draw.text((100, 60), "Write one digit in each cell", fill=0)
    for k, (row, column) in enumerate(np.ndindex(high, wide)):
        x, y = 100 + column * step, 100 + row * step
        page.paste(
            Image.fromarray(np.uint8(255 - 220 * DIGITS[rows[row, column]])).resize((26, 26)),
            (x + 11, y + 11),
        )
        numbers[y + 4 : y + SIDE - 4, x + 4 : x + SIDE - 4] = k + 1
        if kind != "open":
            draw.rectangle((x, y, x + SIDE, y + SIDE), outline=50, width=2 if kind == "boxes" else 1)
        else:
            draw.line((x, y, x + SIDE * bool(row), y), 50, 2)
            draw.line((x, y, x, y + SIDE * bool(column)), 50, 2)
    return np.asarray(page, float), numbers


def photographed(page, numbers, turn=6, bend=7, tilt=0.15):
    y, x = np.indices(page.shape) - np.reshape(page.shape, (2, 1, 1)) / 2
    depth, angle = 1.08 + tilt * y / max(page.shape), np.radians(turn)
    u, v = depth * (x * np.cos(angle) - y * np.sin(angle)), depth * (x * np.sin(angle) + y * np.cos(angle))
    source = [v + bend * np.sin(4 * u / page.shape[1]) ** 2 + page.shape[0] / 2, u + page.shape[1] / 2]
    light = 0.65 + 0.3 * x / page.shape[1] + 0.15 * (x + y > 30)
    photo = ndimage.gaussian_filter(light, 9) * ndimage.map_coordinates(page, source, order=1, cval=60)
    noise = np.random.default_rng(0).normal(0, 2, page.shape)
    return np.uint8((ndimage.gaussian_filter(photo, 0.6) + noise).clip(0, 255)), ndimage.map_coordinates(
        numbers, source, order=0
    )


def random_rows(grid, seed=0):
    return np.random.default_rng(seed).permutation(2000)[: grid[0] * grid[1]].reshape(grid)


def assert_in_their_cells(corners, numbers):
    inside = corners + 0.35 * (corners.mean(axis=2, keepdims=True) - corners)
    x, y = inside.reshape(-1, 4, 2).round().astype(int).T
    assert (numbers[y, x] == np.arange(1, x.shape[1] + 1)).all()


@settings(max_examples=20)
@given(
    st.sampled_from(["ruled", "boxes"]),
    st.integers(1, 9),
    st.integers(2, 9),
    st.integers(-12, 12),
    st.integers(-10, 10),
)
def test_the_right_cells_are_found_and_no_other_grid(kind, rows, columns, turn, bend):
    photo, numbers = photographed(*drawn(random_rows((rows, columns)), kind), turn, bend)
    assert_in_their_cells(cut_sheet(photo, (rows, columns)).corners, numbers)
    others = {
        (rows + 1, columns),
        (rows, columns - 1),
        (columns, rows),
        (rows, columns // 2),
        (2 * rows, columns),
    }
    for other in others - {(rows, columns), (1, 1)}:
        with pytest.raises(ValueError, match="found no grid"):
            cut_sheet(photo, other)


@pytest.mark.parametrize(("kind", "chalk"), [("open", False), ("ruled", True)])
def test_a_grid_without_an_outline_and_one_in_chalk(kind, chalk):
    photo, numbers = photographed(*drawn(random_rows((6, 7)), kind), bend=3)
    assert_in_their_cells(cut_sheet(255 - photo if chalk else photo, (6, 7)).corners, numbers)


def test_two_grids_on_a_page_are_refused():
    with pytest.raises(ValueError, match="holds two grids"):
        cut_sheet(np.tile(drawn(random_rows((5, 5)))[0], 2), (5, 5))


@pytest.mark.parametrize("gutter", [0, 2])
def test_tiles_come_back_exactly(tmp_path, gutter):
    photos = np.uint8(
        ndimage.gaussian_filter(np.random.default_rng(0).random((12, 24, 24, 3)), (0, 4, 4, 0)) * 255
    )
    for tiles in [photos, np.uint8(255 * np.pad(DIGITS[::170], [(0, 0), (2, 2), (2, 2)]))][
        : 1 if gutter else 2
    ]:
        spaced = np.pad(tiles, [(0, 0), (0, gutter), (0, gutter), (0, 0)][: tiles.ndim])
        mosaic = np.vstack([np.hstack(row) for row in np.split(spaced, 3)])
        Image.fromarray(np.pad(mosaic, [(gutter, 0), (gutter, 0), (0, 0)][: mosaic.ndim])).save(
            tmp_path / "a.png"
        )
        cells = read_dataset(tmp_path / "a.png", grid=(3, 4)).images
        assert np.array_equal(cells, tiles)
        with pytest.raises(ValueError, match=r"a\.png: found no grid of 3x2"):
            read_dataset(tmp_path / "a.png", grid=(3, 2))


def save_sheet(path, seed, grid=(6, 8), table=True):
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(photographed(*drawn(rows := random_rows(grid, seed)), turn=3 * seed - 7)[0]).save(path)
    if table:
        np.savetxt(path.with_suffix(".csv"), LABELS[rows], "%d", ",")
    return LABELS[rows]


@pytest.fixture(scope="module")
def sheets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sheets")
    return folder, np.ravel([save_sheet(folder / f"page{k}.jpg", k) for k in range(4)])


def test_sheets_are_groups_and_cells_have_sources(sheets, tmp_path):
    found = read_dataset(sheets[0], grid=(6, 8))
    assert (
        np.array_equal(found.labels, sheets[1]) and np.unique_counts(found.groups).counts.tolist() == [48] * 4
    )
    assert found.sources[48 + 10] == f"{sheets[0] / 'page1.jpg'}[row 2, column 3]"
    assert read_dataset(sheets[0] / "page0.jpg", grid=(6, 8)).groups is None
    (table := tmp_path / "all.csv").write_text("My symbols\n" + "a;b;;d;e;f;g;h\r\n" * 5 + ";;;;;;;\n")
    with pytest.warns(UserWarning, match=r"a title|row 1, column 3\] and 51 more: no label"):
        assert "".join(read_dataset(sheets[0], table, grid=(6, 8)).labels) == "abdefgh" * 20
    table.write_text("a,b,c,d,e,f\n" * 8)
    with pytest.raises(ValueError, match=r"all\.csv: has 8 rows of 6 entries"):
        read_dataset(sheets[0], table, grid=(6, 8))


@pytest.mark.filterwarnings("default")
def test_from_sheets_to_tables_with_one_refused(sheets, tmp_path, capsys):
    model = tmp_path / "model.npz"
    assert run(capsys, "fit", sheets[0], "--grid", "6x8", "--out", model)[0] == 0
    truth = save_sheet(good := tmp_path / "new" / "good.jpg", 5, table=False)
    save_sheet(tall := tmp_path / "new" / "tall.jpg", 4, (7, 8), table=False)
    for inputs in [good.parent], [tall, good], [good, tall]:
        code, out, err = run(capsys, "predict", model, *inputs, "--grid", "6x8", "--tables", tmp_path / "out")
        assert code == 1 and "tall.jpg: found no grid of 6x8 cells. Its lines suggest 7x8" in err
        assert [row[0] for row in csv.reader(out.splitlines())][-1] == f"{good}[row 6, column 8]"
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["good.answers.png", "good.csv"]
    assert np.mean(np.loadtxt(tmp_path / "out" / "good.csv", delimiter=",") == truth) > 0.9
    assert (
        "mistaken for labels"
        in run(capsys, "predict", model, good, "--grid", "6x8", "--tables", good.parent)[2]
    )
    assert "--grid" in run(capsys, "predict", model, good)[2]


@pytest.mark.filterwarnings("default")
def test_a_model_that_crops_names_the_option_too(sheets, tmp_path, capsys):
    scans = [np.pad(255 - 255 * DIGITS[k], 5 + k % 3, constant_values=255) for k in range(0, 2000, 50)]
    save_model(SRMClassifier().fit(scans, LABELS[::50]), tmp_path / "model.npz")
    assert "give --grid RxC" in run(capsys, "predict", tmp_path / "model.npz", sheets[0] / "page0.jpg")[2]


def test_cells_that_were_labelled_in_the_page_are_read_back(sheets, tmp_path):
    (tmp_path / "labels.csv").write_text(
        'file,label\n"page1.jpg[row 2, column 3]",x\n"page0.jpg[row 1, column 1]",y\n'
    )
    label_page(sheets[0], tmp_path, grid=(6, 8)).close()
    with pytest.warns(UserWarning, match="189 more: no label"):
        found = read_dataset(sheets[0], tmp_path / "labels.csv", grid=(6, 8))
    assert found.labels.tolist() == ["y", "x"] and found.sources[1].endswith("page1.jpg[row 2, column 3]")


def form(widths, heights, ink):
    """A ruled form with a cross in each cell, whose darkness `ink` gives by row and column."""
    xs, ys = 40 + np.cumsum([0, *widths]), 40 + np.cumsum([0, *heights])
    page = Image.new("L", (xs[-1] + 40, ys[-1] + 40), 245)
    pen = ImageDraw.Draw(page)
    for row, column in np.ndindex(len(heights), len(widths)):
        pen.rectangle((xs[column], ys[row], xs[column + 1], ys[row + 1]), outline=40)
        x, y = xs[column : column + 2].mean(), ys[row : row + 2].mean()
        for slope in 9, -9:
            pen.line((x - 9, y - slope, x + 9, y + slope), 245 - int(ink[row, column]), 3)
    return np.uint8(np.asarray(page) + np.random.default_rng(0).normal(0, 2, page.size[::-1])), xs, ys


@pytest.mark.parametrize("grid", [(6, 7), (5, 6)])
def test_rows_and_columns_may_differ_and_headings_be_skipped(grid):
    page, xs, ys = form([130] + [60] * 6, [32] + [60] * 5, np.full((6, 7), 200))
    corners = cut_sheet(page, grid).corners
    assert np.abs(corners[0, :, 0, 0] - xs[-grid[1] - 1 : -1]).max() < 4
    assert np.abs(corners[:, 0, 0, 1] - ys[-grid[0] - 1 : -1]).max() < 4


def test_pencil_beside_pen_is_not_blank():
    ink = np.random.default_rng(0).choice([0, 45, 200], (6, 5))
    cells = cut_sheet(form([60] * 5, [60] * 6, ink)[0], (6, 5)).cells
    assert np.array_equal(cells.min(axis=(1, 2)) < 200, ink.ravel() > 0)


def test_a_mosaic_of_digits_that_fill_their_tiles_is_cut_exactly():
    tiles = np.uint8(255 * DIGITS[random_rows((6, 10))])
    mosaic = np.block([list(row) for row in tiles])
    assert np.array_equal(cut_sheet(mosaic, (6, 10)).cells, tiles.reshape(60, 16, 16))
    with pytest.raises(ValueError, match="found no grid"):
        cut_sheet(mosaic, (3, 5))
