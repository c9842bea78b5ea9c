import os
import subprocess
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbformat import v4

from book_pages import FOLDED, INSTALL, SOLUTION_CODE
from check_site import faults
from make_readme import INDEX, PICTURE, README, readme
from run_notebooks import NOTEBOOKS, ROOT, run_notebook
from site_pages import PLOTLY_OUTPUT, write_page


def site_with(folder, body, css=""):
    (folder / "deep").mkdir()
    (folder / "index.html").write_text(f'<link href="a.css" rel="stylesheet"><main>{body}</main>')
    (folder / "deep" / "two words.html").write_text('<h2 id="γ">x</h2><a href="../">up</a>', "utf-8")
    (folder / "a.css").write_text(css)
    return folder


def test_a_sound_site_has_no_faults(tmp_path):
    body = r"""
        <a href="deep/two%20words.html#%CE%B3">in</a> <a href="https://example.org">out</a>
        <img src="data:image/png;base64,AA" alt="A dot">
        <p>From $5 to $10.</p> <pre><code>"$\alpha$"</code></pre>
        <math><mi>x</mi><annotation>\alpha</annotation></math>
    """
    assert faults(site_with(tmp_path, body, "a { background: url('data:image/png;base64,AA') }")) == []


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        ('<a href="deep/other.ipynb">x</a>', "broken link"),
        ('<a href="../">x</a>', "broken link"),
        ('<a href="deep/two%20words.html#beta">x</a>', "broken anchor"),
        ('<a href="#top">x</a>', "broken anchor"),
        ('<img src="figure.png" alt="A curve">', "missing file"),
        ('<img src="data:image/png;base64,AA">', "no alt text"),
        ('<img src="data:image/png;base64,AA" alt=" ">', "no alt text"),
        ('<div role="img" aria-label=""></div>', "no alt text"),
        ('<script src="https://example.org/a.js"></script>', "from the network"),
        ('<link href="//example.org/a.css">', "from the network"),
        ("<style>@import 'https://example.org/a.css';</style>", "from the network"),
        (r'<code>x</code><span class="math display">$$a \over b$$</span>', "raw TeX"),
        ("<td>$h'$</td>", "raw TeX"),
        (r"<p>\alpha</p>", "raw TeX"),
    ],
)
def test_each_fault_is_found(tmp_path, body, fault):
    (found,) = faults(site_with(tmp_path, body))
    assert found.startswith("index.html: ") and fault in found


def test_style_sheets_and_empty_sites_are_checked(tmp_path):
    assert faults(tmp_path) == ["index.html: is missing"]
    found = faults(site_with(tmp_path, "", '@import url("https://example.org/font");'))
    assert found == ["a.css: loads https://example.org/font from the network"]


def test_a_page_shows_definitions_and_needs_no_network(tmp_path):
    outputs = [
        v4.new_output("display_data", {"text/html": pd.DataFrame({"a": [7, 8]}).to_html()}),
        v4.new_output("display_data", {"text/html": pd.DataFrame({"a": [7]}).rename_axis("n").to_html()}),
        v4.new_output("display_data", {PLOTLY_OUTPUT: {"data": [], "layout": {}, "config": {}}}),
    ]
    cells = [
        v4.new_markdown_cell("# Title\n\n> One line."),
        v4.new_code_cell("#| default_exp _page"),
        v4.new_code_cell("#| export\nimport math"),
        v4.new_markdown_cell("## `smooth`\n\n`smooth`, [`smooth`](x.ipynb) and `other`"),
        v4.new_code_cell("#| export\ndef shown(): ..."),
        v4.new_code_cell("#| exporti\n_FOLDED = 1"),
        v4.new_code_cell(
            '#| fig-alt: "a < b"\nraise RuntimeError("a page runs no example")', outputs=outputs
        ),
    ]
    nbformat.write(v4.new_notebook(cells=cells), tmp_path / "in.ipynb")
    links = {"smooth": "r.ipynb#s"}
    write_page(tmp_path / "in.ipynb", tmp_path / "out.ipynb", Path("srm/in.ipynb"), links)
    _, prose, shown, folded, example = nbformat.read(tmp_path / "out.ipynb", as_version=4).cells
    assert prose.source == "## `smooth`\n\n[`smooth`](../r.ipynb#s), [`smooth`](x.ipynb) and `other`"
    assert "code-fold: show" in shown.source and shown.source.endswith("def shown(): ...")
    assert "code-fold: true" in folded.source and folded.source.endswith("_FOLDED = 1")
    numbered, indexed, figure = (output.data["text/markdown"] for output in example.outputs)
    assert "<td>7</td>" in numbered and "<th>0</th>" not in numbered and "<th>0</th>" in indexed
    assert 'src="../site_libs/plotly.min.js"' in figure and 'aria-label="a &lt; b"' in figure


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_each_caption_has_a_stored_picture_and_each_picture_a_caption(path):
    for cell in nbformat.read(path, as_version=4).cells:
        if cell.cell_type == "code":
            pictures = sum("image/png" in output.get("data", {}) for output in cell.outputs)
            assert pictures == ("#| fig-cap" in cell.source), "run `make outputs`"


def test_without_quarto_the_build_says_how_to_get_it(tmp_path):
    command = [sys.executable, ROOT / "scripts" / "build_site.py"]
    done = subprocess.run(command, env=os.environ | {"PATH": str(tmp_path)}, capture_output=True, text=True)
    assert done.returncode == 1 and "conda-forge quarto" in done.stderr


def test_readme_is_in_step():
    stored = README.read_text("utf-8"), PICTURE.read_bytes()
    assert readme(nbformat.read(INDEX, as_version=4)) == stored, "run `make readme`"


def markdown_outputs(path):
    outputs = [output for cell in nbformat.read(path, 4).cells for output in cell.get("outputs", [])]
    return [output.data["text/markdown"] for output in outputs if "text/markdown" in output.get("data", {})]


def test_headline_figures_are_the_stored_benchmarks(tmp_path):
    notebook = nbformat.read(INDEX, as_version=4)
    notebook.cells = [
        cell for cell in notebook.cells if "#| hide" in cell.source or "Markdown(" in cell.source
    ]
    copy = tmp_path / INDEX.name
    nbformat.write(notebook, copy)
    run_notebook(copy, save=True)
    assert markdown_outputs(copy) == markdown_outputs(INDEX) != [], "run `make readme`"


def test_the_site_hides_the_install_cell_and_folds_solutions(tmp_path):
    cells = [
        v4.new_markdown_cell("# Title\n\n> One line."),
        v4.new_code_cell(INSTALL, metadata=FOLDED),
        v4.new_markdown_cell("<details>\n<summary>Solution</summary>\n\nIt is $x$.\n\n</details>"),
        v4.new_code_cell(f"{SOLUTION_CODE}assert x", metadata=FOLDED),
    ]
    nbformat.write(v4.new_notebook(cells=cells), tmp_path / "in.ipynb")
    write_page(tmp_path / "in.ipynb", tmp_path / "out.ipynb", Path("srm/in.ipynb"), {})
    _, prose, code = nbformat.read(tmp_path / "out.ipynb", as_version=4).cells
    assert prose.source == '::: {.callout-tip collapse="true" title="Solution"}\nIt is $x$.\n:::'
    assert code.source == '#| code-fold: true\n#| code-summary: "Solution in code"\nassert x'
