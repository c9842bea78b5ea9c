"""Each theory chapter can be taught from. `test_notebooks.py` runs the solutions."""

import re
from itertools import pairwise

import nbformat
import pytest

from book_pages import FOLDED, INSTALL, SOLUTION, SOLUTION_CODE, SOURCE, standalone_pages
from run_notebooks import NOTEBOOKS, ROOT, SLOW_DIRECTIVE

THEORY = {
    "capacity": "risk plain_method spectrum structures leave_one_out criteria groups search leverage "
    "shattering vc_bound one_decay effective_capacity",
    "pictures": "smoothing local_units upright colour paper scattering",
    "kernels": "polynomials patches views symmetry",
    "trust": "measured_capacity error_estimate probabilities suspects near_copies few_examples "
    "familiarity decisions audit certificate chosen_labels",
    "stepwise": "model replica regimes ellipsoid gibbs svm max_margin",
    "modern": "double_descent margins scaling_laws",
    "labelling": "learning_curves forecast suggest unlabelled",
}
CHAPTERS = [f"{folder}/{name}" for folder, names in THEORY.items() for name in names.split()]
EXERCISE = re.compile(r"^\*\*Exercise (\d+)\.\*\*", re.MULTILINE)
QUARTO_MARKUP = re.compile(r"^:::|@(?:eq|fig|tbl|sec|thm)-|\{#|\{\{<", re.MULTILINE)
OF_THE_REPOSITORY = re.compile(
    r"""["'][./]*\.\./(?:benchmarks|tests|scripts|nbs|srm_nb)/"""
    r"""|^\s*(?:from|import) (?:benchmarks|tests|scripts)\b""",
    re.MULTILINE,
)

each_chapter = pytest.mark.parametrize("chapter", CHAPTERS)


def cells(chapter):
    (path,) = ROOT.glob(f"nbs/{chapter.replace('/', '/??_')}.ipynb")
    return nbformat.read(path, as_version=4).cells


def prose(chapter):
    return "\n".join(cell.source for cell in cells(chapter) if cell.cell_type == "markdown")


def exercises(chapter):
    """The cells of each exercise, from its question to the next one."""
    found = cells(chapter)
    starts = [k for k, cell in enumerate(found) if EXERCISE.search(cell.source)]
    return [found[start:stop] for start, stop in pairwise([*starts, len(found)])]


@each_chapter
def test_a_chapter_says_what_it_assumes_and_ends_with_work(chapter):
    opening, *sections = re.split(r"^## ", prose(chapter), flags=re.MULTILINE)
    assert "**This chapter assumes**" in opening
    titles, bodies = zip(*(section.split("\n", 1) for section in sections[-3:]), strict=True)
    assert titles == ("Recap", "Exercises", "Further reading") and all(map(str.strip, bodies))
    assert EXERCISE.findall(bodies[1]) == [str(k + 1) for k in range(len(exercises(chapter)))] != []


@each_chapter
def test_each_exercise_has_a_folded_solution_that_the_tests_run(chapter):
    for exercise in exercises(chapter):
        code = [cell.source for cell in exercise if cell.cell_type == "code"]
        assert code or any(SOLUTION.search(cell.source) for cell in exercise), exercise[0].source
        for source in code:
            assert (
                source.startswith(SOLUTION_CODE) and "assert" in source and not SLOW_DIRECTIVE.search(source)
            )


@each_chapter
def test_no_formula_has_a_tilde(chapter):
    assert not re.search(r"\\(wide)?tilde", prose(chapter)), "browsers draw it like a hat"


def name(path):
    return path.relative_to(SOURCE).as_posix()


@pytest.mark.parametrize("path", standalone_pages(), ids=name)
def test_a_page_with_code_begins_with_the_install_cell(path):
    _title, *others = nbformat.read(path, as_version=4).cells
    if any(cell.cell_type == "code" for cell in others):
        assert others[0].source == INSTALL


@pytest.mark.parametrize("path", NOTEBOOKS, ids=name)
def test_a_page_needs_neither_quarto_nor_the_repository(path):
    found = nbformat.read(path, as_version=4).cells
    for cell in found:
        if cell.cell_type == "markdown":
            assert not QUARTO_MARKUP.search(cell.source)
            assert cell.source.count("<summary>Solution") == len(SOLUTION.findall(cell.source))
        elif cell.source == INSTALL or cell.source.startswith(SOLUTION_CODE):
            assert cell.metadata == FOLDED, cell.source
        else:
            assert not OF_THE_REPOSITORY.search(cell.source)
    text = "\n".join(cell.source for cell in found)
    labels = re.findall(r"\\qquad \\text\{\(([A-Z])\)\}", text)
    assert len(set(labels)) == len(labels)
    assert set(re.findall(r"quations? \(([A-Z])\)", text)) <= set(labels)
