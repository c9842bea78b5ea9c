"""Each theory chapter can be taught from. `test_notebooks.py` runs the solutions."""

import re
from itertools import pairwise

import nbformat
import pytest

from run_notebooks import ROOT, SLOW_DIRECTIVE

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
FOLDED_PROSE = re.compile(
    r'^::: \{\.callout-tip collapse="true" title="Solution"\}\n.+?\n:::$', re.MULTILINE | re.DOTALL
)
FOLDED_CODE = '#| code-fold: true\n#| code-summary: "Solution in code"\n'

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
        assert code or any(FOLDED_PROSE.search(cell.source) for cell in exercise), exercise[0].source
        for source in code:
            assert source.startswith(FOLDED_CODE) and "assert" in source and not SLOW_DIRECTIVE.search(source)


@each_chapter
def test_no_formula_has_a_tilde(chapter):
    assert not re.search(r"\\(wide)?tilde", prose(chapter)), "browsers draw it like a hat"
