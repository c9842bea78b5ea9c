import ast
import re
from inspect import signature

import nbformat
import pytest

from run_notebooks import NOTEBOOKS, ROOT
from site_reference import HEADING, PUBLIC, entry
from srm_nb.cli import main

CELLS = [
    cell for path in NOTEBOOKS if path.parent.name == "reference" for cell in nbformat.read(path, 4).cells
]


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_has_an_entry_and_then_an_example(name):
    (position,) = [k for k, cell in enumerate(CELLS) if name in HEADING.findall(cell.source)]
    calls = [node for node in ast.walk(ast.parse(CELLS[position + 1].source)) if isinstance(node, ast.Call)]
    assert name.split(".")[-1] in {ast.unparse(call.func).split(".")[-1] for call in calls}
    assert all(parameter in entry(name) for parameter in signature(PUBLIC[name]).parameters.keys() - {"self"})


def test_an_entry_has_the_defaults_types_and_comments_of_the_source():
    assert "ToyModel(n_c=0.9, sigma2=0.01, q_star=None)" in entry("ToyModel")
    assert "| **sigma2** `=0.01` | `float` | Their variance |" in entry("ToyModel")


def test_each_command_has_an_entry_and_an_example(capsys):
    with pytest.raises(SystemExit):
        main(["--help"])
    commands = re.findall(r"^  (\w+)  ", capsys.readouterr().out, re.MULTILINE)
    assert "fit" in commands
    for command in commands:
        assert any(f'usage("{command}")' in cell.source for cell in CELLS)
        # The course's example starts a server, so it is shown and not run.
        example = "```sh\nsrm-nb course" if command == "course" else f'shell("srm-nb {command} '
        assert any(example in cell.source for cell in CELLS)


def test_the_sidebar_lists_each_notebook_once():
    listed = re.findall(r"[\w/]+\.ipynb", (ROOT / "_quarto.yml").read_text("utf-8"))
    pages = [path.relative_to(ROOT / "nbs").as_posix() for path in NOTEBOOKS]
    assert [page for page in pages if listed.count(page) != 1] == []
