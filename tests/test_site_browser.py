import shutil
import subprocess
import sys

import nbformat
import pandas as pd
import pytest
from check_layout import MEASURE, WIDTHS, layout_faults
from PIL import Image
from plotly.offline import get_plotlyjs
from site_browser import NO_BROWSER, browser_tab, find_browser, open_page

from run_notebooks import ROOT
from site_pages import PLOTLY_JS, PLOTLY_OUTPUT, _plotly_html

pytestmark = pytest.mark.skipif(not find_browser(), reason=NO_BROWSER)
PARTS = ROOT / "nbs" / "site"
LINE = "word " * 100
SUM = "<mrow>" + "<mi>x</mi><mo>+</mo>" * 60 + "<mi>y</mi></mrow>"


@pytest.fixture(scope="module")
def tab():
    with browser_tab() as tab:
        yield tab


def page_with(folder, body, after=""):
    (page := folder / "page.html").write_text(
        f'<!doctype html><meta charset="utf-8"><body><main>{body}</main>{after}', "utf-8"
    )
    return page


def styled(folder, body):
    shutil.copytree(PARTS, folder / "site")
    after = '<link rel="stylesheet" href="site/styles.css">' + (PARTS / "fit.html").read_text("utf-8")
    return page_with(folder, body, after)


def table(cell, columns):
    return (
        f'<table class="table"><thead><tr>{"<th>Name" * columns}<tbody><tr>{f"<td>{cell}" * columns}</table>'
    )


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        (f"<nobr>{LINE}</nobr>", "sticks out of the page"),
        ('<p style="width: 2000px">x</p>', "the page scrolls sideways"),
        (f'<p style="overflow: hidden"><nobr>{LINE}</nobr></p>', "cut off"),
        ('<p style="overflow: auto; text-indent: -20px">word</p>', "cut off"),
        (f'<math display="block" style="overflow: auto">{SUM}</math>', "scrolls with no sign"),
        (
            f'<style>.collapse:not(.show) {{display: none}}</style><p class="collapse"><nobr>{LINE}',
            "sticks out",
        ),
        (f'<details><pre style="overflow: auto">{LINE}</pre></details>', "code does not wrap"),
        ('<p>one <span style="margin-left: -20px">two</span></p>', "overlaps"),
        ('<svg><text y="20">one title</text><text x="20" y="22">another</text></svg>', "overlaps"),
        ('<nav id="TOC" style="width: 40px"><a>SRMClassifier.predict</a></nav>', "cut off in the contents"),
        ("<style>@font-face {font-family: F; src: url(no.woff2)} p {font-family: F}</style><p>x", "font not"),
        ("<script>missing()</script>", "a script fails"),
    ],
    ids=lambda value: value[:24],
)
def test_each_planted_fault_is_found(tab, tmp_path, body, fault):
    assert any(fault in line for line in layout_faults(tab, page_with(tmp_path, body), 390))


def test_the_command_fails_at_the_width_that_has_the_fault(tmp_path):
    page_with(tmp_path, '<p style="width: 800px">x</p>')
    command = [sys.executable, ROOT / "scripts" / "check_layout.py", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1 and "page.html at 390" in done.stderr and "at 1280" not in done.stderr


@pytest.mark.parametrize(
    "body",
    [
        f'<math display="block">{SUM}</math>',
        f"<p>So <math>{SUM}</math> holds.</p>",
        f'<pre style="overflow: auto"><code class="sourceCode"><span>{LINE}</span></code></pre>',
        table("0.123456", 40),
        table("Incomprehensibilities in a long sentence", 5),
    ],
    ids=["formula", "inline formula", "code", "numbers", "sentences"],
)
def test_the_sites_style_mends_what_is_too_wide(tab, tmp_path, body):
    assert layout_faults(tab, page_with(tmp_path, body), 390)
    page = styled(tmp_path, body)
    assert [layout_faults(tab, page, width) for width in WIDTHS] == [[], []]


def test_sentences_are_stacked_only_where_they_do_not_fit(tab, tmp_path):
    page = styled(tmp_path, table("Incomprehensibilities in a long sentence", 4) + table("0.123456", 40))
    for width, stacked in [(390, [True, False]), (1280, [False, False])]:
        open_page(tab, page, width)
        assert (
            tab.evaluate("[...document.querySelectorAll('table')].map(t => t.matches('.stacked'))") == stacked
        )


def test_a_picture_is_enlarged_by_the_keyboard(tab, tmp_path):
    Image.new("RGB", (850, 300)).save(tmp_path / "a.png")
    open_page(tab, styled(tmp_path, '<style>img {max-width: 100%}</style><img src="a.png">'), 390)
    assert tab.evaluate("document.images[0].width") < 390
    for key in ["Tab", "Enter"]:
        tab.keyboard.press(key)
    assert tab.evaluate("document.images[0].width") == 850 and tab.evaluate(MEASURE) == []


@pytest.mark.parametrize(
    "name", ["12_explore_capacity", "13_explore_compression", "02_explore_double_descent"]
)
def test_each_slider_answers_the_keyboard(tab, tmp_path, name):
    cells = nbformat.read(next(ROOT.glob(f"nbs/*/{name}.ipynb")), as_version=4).cells
    outputs = [output.get("data", {}) for cell in cells for output in cell.get("outputs", [])]
    (figure,) = [data[PLOTLY_OUTPUT] for data in outputs if PLOTLY_OUTPUT in data]
    (tmp_path / PLOTLY_JS).parent.mkdir()
    (tmp_path / PLOTLY_JS).write_text(get_plotlyjs(), "utf-8")
    assert layout_faults(tab, styled(tmp_path, _plotly_html(figure, "", "Curves")), 390) == []
    drawn = "JSON.stringify(document.querySelector('.js-plotly-plot').data.map(t => [t.y, t.visible]))"
    for slider in range(2):
        before = tab.evaluate(drawn)
        for key in ["Tab", "ArrowRight"]:
            tab.keyboard.press(key)
        assert tab.evaluate(f"document.activeElement === document.querySelectorAll('input')[{slider}]")
        assert tab.evaluate(drawn) != before


def test_the_names_of_a_row_do_not_cover_each_other_when_it_is_swiped(tab, tmp_path):
    names = pd.MultiIndex.from_product([["pen", "thick"], ["a", "b"]])
    html = pd.DataFrame(0.123456, names, range(30)).to_html(classes="table")
    open_page(tab, styled(tmp_path, html), 390)
    edges = """() => {
        document.querySelector(".wide").scrollLeft = 200;
        const boxes = [...document.querySelectorAll("tbody th")].map(name => name.getBoundingClientRect());
        return boxes.map(box => [box.left, box.right]);
    }"""
    outer, inner, below, *_ = tab.evaluate(edges)
    assert 0 <= outer[0] < outer[1] <= inner[0] + 1 and below == inner
    headings = tab.evaluate(
        "[...document.querySelectorAll('thead th')].map(th => th.getBoundingClientRect().left)"
    )
    assert headings[:2] == [outer[0], inner[0]], "the corner of the table stays above the names"
