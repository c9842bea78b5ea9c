"""How a notebook becomes a page. nbdev would hide the exported code, which is what the prose explains."""

import ast
import json
import re
from html import escape
from pathlib import Path
from typing import Any

import plotly.io
from fastcore.nbio import read_nb, write_nb
from nbdev.frontmatter import FrontmatterProc
from nbdev.process import NBProcessor
from nbdev.processors import populate_language, rm_export, strip_ansi

from book_pages import INSTALL, SOLUTION, SOLUTION_CODE
from site_reference import HEADING, entry

PLOTLY_JS = "site_libs/plotly.min.js"
SLIDERS_JS = "site/sliders.js"
AXIS_MARGIN = 75  # pixels
PLOTLY_OUTPUT = "application/vnd.plotly.v1+json"
LONGEST_OPEN_DEFINITION = 32  # lines
LONGEST_OPEN_FIGURE = 4
SOLUTION_CALLOUT = r'::: {.callout-tip collapse="true" title="Solution"}\n\1\n:::'
# Here the imports are part of what the reader is shown how to type.
PARTS_WITH_IMPORTS = ("index.ipynb", "guide", "reference")


def _defined_names(statements: list[ast.stmt]) -> list[str]:
    definitions = [s.name for s in statements if isinstance(s, ast.FunctionDef | ast.ClassDef)]
    stored = (node for statement in statements for node in ast.walk(statement) if isinstance(node, ast.Name))
    return definitions or [node.id for node in stored if isinstance(node.ctx, ast.Store)]


def _fold(cell: Any, summary: str, is_open: bool) -> None:
    state = "show" if is_open else "true"
    cell.source = f"#| code-fold: {state}\n#| code-summary: {json.dumps(summary)}\n{cell.source}"


def _is_import(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.If):
        return all(map(_is_import, statement.body))
    return isinstance(statement, ast.Import | ast.ImportFrom)


def _lay_out_code(cell: Any, part: str) -> None:
    directives, statements = cell.directives_, cell.parsed_() or []
    lines = sum(not line.startswith("#|") for line in cell.source.splitlines())
    # An experiment is read for its results.
    shows_code = part != "experiments"
    if cell.source == INSTALL:
        cell.source = None
    elif cell.source.startswith(SOLUTION_CODE):
        cell.source = cell.source.removeprefix(SOLUTION_CODE)
        cell.metadata.clear()
        _fold(cell, "Solution in code", is_open=False)
    elif statements and all(map(_is_import, statements)) and part not in PARTS_WITH_IMPORTS:
        cell.source = None
    elif directives.keys() & {"export", "exporti"}:
        names = _defined_names(statements)
        public = [name for name in names if not name.startswith("_")]
        is_open = shows_code and bool(public) and "export" in directives and lines <= LONGEST_OPEN_DEFINITION
        _fold(cell, "Definition of " + ", ".join(f"`{name}`" for name in public or names), is_open)
        cell.source, cell.directives_ = f"#| classes: definition\n{cell.source}", {}
    elif "code-fold" not in directives:
        if "fig-cap" in directives and (lines > LONGEST_OPEN_FIGURE or not shows_code):
            _fold(cell, "Code of the figure", is_open=False)
        elif not shows_code:
            checks = any(isinstance(statement, ast.Assert) for statement in statements)
            _fold(cell, "Code and checks" if checks else "Code", is_open=False)


def _without_row_numbers(html: str) -> str:
    """A data frame's table without its index, if that has no name and only numbers the rows."""
    heads = re.findall(r"<tr[^>]*>\s*<th>(.*?)</th>", html)
    if heads[:1] == [""] and all(map(str.isdigit, heads[1:])):
        return re.sub(r"(<tr[^>]*>)\s*<th>\d*</th>", r"\1", html)
    return html


def _plotly_html(figure: dict[str, Any], top: str, alt: str) -> str:
    layout, options = figure["layout"], {"full_html": False, "validate": False, "config": figure["config"]}
    if sliders := layout.pop("sliders", None):
        # The browser's own sliders stand below the figure, which gives up the room it kept for Plotly's.
        layout["height"] -= layout["margin"]["b"] - AXIS_MARGIN
        layout["margin"]["b"] = AXIS_MARGIN
        options["post_script"] = f"addSliders(document.getElementById('{{plot_id}}'), {json.dumps(sliders)})"
    html = plotly.io.to_html(figure, include_plotlyjs=top + PLOTLY_JS, auto_play=False, **options)
    html = html.replace(
        'class="plotly-graph-div"', f'class="plotly-graph-div" role="img" aria-label="{escape(alt)}"'
    )
    return f'<script src="{top}{SLIDERS_JS}"></script>\n{html}'


def _embed_outputs(cell: Any, top: str) -> None:
    # Quarto loads jQuery and RequireJS from the network for any HTML output, but not for Markdown.
    for output in cell.outputs:
        data = output.get("data", {})
        if PLOTLY_OUTPUT in data:
            alt = "".join(re.findall(r'^#\| fig-alt: "(.*)"$', cell.source, re.MULTILINE))
            html = _plotly_html(json.loads(json.dumps(data[PLOTLY_OUTPUT])), top, alt)
        elif "text/html" in data and "text/markdown" not in data:
            html = _without_row_numbers("".join(data["text/html"])).replace(" ± ", "&nbsp;±&nbsp;")
        else:
            continue
        output["data"] = {"text/markdown": f"```{{=html}}\n{html}\n```\n"}


def _link_public_names(text: str, links: dict[str, str], top: str) -> str:
    def link(match: re.Match[str]) -> str:
        return f"[{match[0]}]({top}{links[match[1]]})" if match[1] in links else match[0]

    # The first three alternatives pass over code blocks, headings and links.
    return re.sub(r"^```.*?^```|^#[^\n]*|\[[^\]]*\]\(|`(\w+)`", link, text, flags=re.MULTILINE | re.DOTALL)


def write_page(source: Path, target: Path, page: Path, links: dict[str, str]) -> None:
    """Turn the notebook `source` into Quarto's input for `page`, a path from the top of the site."""
    top = "../" * (len(page.parts) - 1)

    def lay_out(cell: Any) -> None:
        if cell.cell_type == "markdown":
            if page.parts[0] == "reference":
                cell.source = HEADING.sub(lambda match: f"{match[0]}\n\n{entry(match[1])}", cell.source)
            cell.source = _link_public_names(SOLUTION.sub(SOLUTION_CALLOUT, cell.source), links, top)
        elif cell.cell_type == "code":
            _embed_outputs(cell, top)
            _lay_out_code(cell, page.parts[0])

    steps = [FrontmatterProc, populate_language, lay_out, rm_export, strip_ansi]
    notebook = read_nb(source)
    NBProcessor(nb=notebook, procs=steps, rm_directives="quarto").process()
    target.parent.mkdir(parents=True, exist_ok=True)
    write_nb(notebook, target)
