"""The course's order, and what the site and the command make of it."""

import re
import sys
from dataclasses import replace
from html import escape
from pathlib import Path
from types import SimpleNamespace

import nbformat
import pytest

from book_pages import COURSE, INSTALL, SOURCE, lectures, linked, prose
from run_notebooks import NOTEBOOKS
from site_course import address, with_links
from site_downloads import WHEEL, write_download
from srm_nb.cli import main

LECTURES = lectures()
READINGS = [reading for lecture in LECTURES for reading in lecture.readings]
(NOTATION,) = SOURCE.glob("guide/*_notation.ipynb")


def assumed(page):
    return linked("".join(re.findall(r"\*\*This chapter assumes\*\*(?:.+\n?)+", prose(page))), page)


def gaps(course):
    """Each page that assumes one which the course has not read by then."""
    read, found = {NOTATION}, []
    for lecture in course:
        for page in lecture.readings + lecture.shown:
            found += [(page.stem, other.stem) for other in assumed(page) if other not in read | {page}]
            if page in lecture.readings:
                read.add(page)
    return found


def test_no_reading_assumes_a_later_or_unlisted_one():
    assert [lecture.number for lecture in LECTURES] == list(range(1, 11))
    assert len(set(READINGS)) == len(READINGS)
    assert all("**This chapter assumes**" in prose(reading) for reading in READINGS)
    assert gaps(LECTURES) == []


def test_a_gap_is_noticed():
    first, *others = LECTURES
    assert gaps(others) and gaps([replace(first, readings=first.readings[::-1]), *others])


def finished(notebook):
    quartos = '<header id="title-block-header"></header><nav class="page-navigation">sidebar</nav>'
    return with_links(quartos, notebook, LECTURES)


def test_next_leads_through_the_readings_and_each_names_its_lecture():
    notebooks = {address(notebook): notebook for notebook in NOTEBOOKS}
    visited, page = [], COURSE
    for _ in range(len(READINGS) + 1):
        page = notebooks[re.search(r'nav-page-next"><a href="\.\./([^"]+)"', finished(page))[1]]
        visited.append(page)
    assert visited == [*READINGS, COURSE]
    for lecture in LECTURES:
        for page in lecture.readings + lecture.shown:
            assert f"Lecture {lecture.number}: {escape(lecture.question)}" in finished(page)
    assert "sidebar" in finished(NOTATION) and "Lecture" not in finished(NOTATION)


@pytest.mark.parametrize(
    ("repository", "site"),
    [("", None), ("Ann/book", "https://ann.github.io/book"), ("Ann/ann.github.io", "https://ann.github.io")],
)
def test_colab_and_the_wheels_address_come_with_the_repository(monkeypatch, tmp_path, repository, site):
    monkeypatch.setenv("GITHUB_REPOSITORY", repository)
    monkeypatch.delenv("SITE_URL", raising=False)
    page = READINGS[0].relative_to(SOURCE)
    colab = f"colab.research.google.com/github/{repository}/blob/notebooks/{page.as_posix()}"
    assert (colab in finished(READINGS[0])) == bool(site)
    write_download(READINGS[0], tmp_path / "page.ipynb")
    install = nbformat.read(tmp_path / "page.ipynb", 4).cells[1].source
    assert re.findall(r'https://[^"]+', install) == ([f"{site}/{WHEEL}"] if site else [])


@pytest.fixture
def pip_calls(monkeypatch, tmp_path):
    """A page's folder, in an environment that lacks the package. Pip's arguments are only recorded."""
    calls = []

    def run(command, **_):
        calls.append(command[4:])
        return SimpleNamespace(returncode=0)

    monkeypatch.setattr("subprocess.run", run)
    monkeypatch.setattr("site.main", lambda: None)
    monkeypatch.setattr("importlib.util.find_spec", lambda name: name != "srm_nb")
    (tmp_path / "nbs" / "guide").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "nbs" / "guide")
    return calls


def test_the_install_cell_does_nothing_when_all_is_there(pip_calls, monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: True)
    exec(INSTALL, {})
    assert pip_calls == []


def test_the_install_cell_takes_a_clone_or_a_wheel_and_never_the_bare_name(pip_calls, tmp_path):
    (tmp_path / "srm_nb").mkdir()  # The clone's own folder has this name too
    with pytest.raises(ImportError, match="Put the wheel"):
        exec(INSTALL, {})
    Path(WHEEL).touch()
    exec(INSTALL, {})
    (tmp_path / "srm_nb" / "__init__.py").touch()
    exec(INSTALL, {})
    assert pip_calls == [[f"srm-nb[book] @ {Path(WHEEL).resolve().as_uri()}"], ["--editable=../..[book]"]]


def test_the_command_opens_the_course_and_keeps_a_students_changes(monkeypatch, tmp_path):
    launches, folder = [], tmp_path / "my course"
    lab = SimpleNamespace(LabApp=SimpleNamespace(launch_instance=launches.append))
    monkeypatch.setitem(sys.modules, "jupyterlab.labapp", lab)
    assert main(["course", "--out", str(folder)]) == 0
    assert len(list(folder.rglob("*.ipynb"))) == len(NOTEBOOKS)
    assert f"--LabApp.default_url=/lab/tree/{COURSE.relative_to(SOURCE).as_posix()}" in launches[0]
    changed = folder / READINGS[0].relative_to(SOURCE)
    changed.write_text("my work")
    assert main(["course", "--out", str(folder)]) == 0
    assert changed.read_text() == "my work"


def test_without_jupyterlab_the_command_names_the_extra(monkeypatch, tmp_path, capsys):
    monkeypatch.setitem(sys.modules, "jupyterlab.labapp", None)
    assert main(["course", "--out", str(tmp_path / "course")]) == 1
    assert "[book]" in capsys.readouterr().err and not (tmp_path / "course").exists()
