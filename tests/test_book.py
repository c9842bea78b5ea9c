"""Each theory chapter can be taught from. `test_notebooks.py` runs the solutions."""

import re
from itertools import pairwise

import nbformat
import pytest

from run_notebooks import ROOT, SLOW_DIRECTIVE

THEORY = {
    "capacity": [0, 1, 2, 3, 4, 5, 9, 12, 13, 14, 15, 16, 18],
    "pictures": [1, 2, 3, 4, 5, 6, 7],
    "kernels": [1, 2, 3, 4, 5],
    "trust": [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 12],
    "stepwise": [1, 2, 3, 4, 5, 6, 7, 8, 9],
    "modern": [1, 3, 4],
    "labelling": [2, 3, 4, 5],
}
CHAPTERS = [f"{folder}/{number:02}" for folder, numbers in THEORY.items() for number in numbers]
EXERCISE = re.compile(r"^\*\*Exercise (\d+)\.\*\*", re.MULTILINE)
FOLDED_PROSE = re.compile(
    r'^::: \{\.callout-tip collapse="true" title="Solution"\}\n.+?\n:::$', re.MULTILINE | re.DOTALL
)
FOLDED_CODE = '#| code-fold: true\n#| code-summary: "Solution in code"\n'

each_chapter = pytest.mark.parametrize("chapter", CHAPTERS)


def cells(chapter):
    (path,) = ROOT.glob(f"nbs/{chapter}_*.ipynb")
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
        assert code or any(FOLDED_PROSE.search(cell.source) for cell in exercise), exercise[0].source
        for source in code:
            assert source.startswith(FOLDED_CODE) and "assert" in source and not SLOW_DIRECTIVE.search(source)


@each_chapter
def test_no_formula_has_a_tilde(chapter):
    assert not re.search(r"\\(wide)?tilde", prose(chapter)), "browsers draw it like a hat"
