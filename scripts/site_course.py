"""What the site adds around a page: its lecture, the ways to run it, and the next reading."""

from html import escape
from pathlib import Path

import nbformat
from nbdev.doclinks import nbpath2html

from book_pages import COURSE, SOURCE, Lecture
from site_downloads import DOWNLOADS, WHEEL, colab_address


def address(notebook: Path) -> str:
    """That of its page, from the top of the site."""
    return str(nbpath2html(notebook.relative_to(SOURCE)).as_posix())


def _place(notebook: Path, course: list[Lecture], top: str) -> str:
    def link(lecture: Lecture) -> str:
        return f"[Lecture {lecture.number}: {lecture.question}]({top}{address(COURSE)})"

    for lecture in course:
        if notebook in lecture.readings:
            position = lecture.readings.index(notebook) + 1
            return f"{link(lecture)} Reading {position} of {len(lecture.readings)}."
    return " ".join(f"Shown in {link(lecture)}" for lecture in course if notebook in lecture.shown)


def opening(page: Path, course: list[Lecture], top: str, has_code: bool) -> str:
    """The lines under the title."""
    ways = [f'<a data-download="{top}{DOWNLOADS}/{page.as_posix()}">Download the notebook</a>']
    if has_code:
        ways.append(f'<a data-download="{top}{WHEEL}">The wheel that it installs</a>')
        if colab := colab_address(page):
            ways.append(f"[Open in Colab]({colab})")
    return f"::: page-links\n{_place(SOURCE / page, course, top)}\n\n{' · '.join(ways)}\n:::"


def _neighbour(notebook: Path, side: str, course: list[Lecture]) -> str:
    title = nbformat.read(notebook, as_version=4).cells[0].source.splitlines()[0].removeprefix("# ")
    lecture = "".join(f"Lecture {each.number}: " for each in course if notebook in each.readings)
    text = f'<span class="nav-page-text">{lecture}{escape(title)}</span>'
    if side == "previous":
        text = f'<i class="bi bi-arrow-left-short"></i> {text}'
    else:
        text = f'{text} <i class="bi bi-arrow-right-short"></i>'
    link = f'<a href="../{address(notebook)}" class="pagination-link">{text}</a>'
    return f'<div class="nav-page nav-page-{side}">{link}</div>'


def navigation(notebook: Path, course: list[Lecture]) -> str | None:
    """For a reading, the links to its neighbours. The route begins and ends at the course's page."""
    route = [COURSE, *(reading for lecture in course for reading in lecture.readings)]
    if notebook not in route:
        return None
    position = route.index(notebook)
    previous = _neighbour(route[position - 1], "previous", course) if position else "<div></div>"
    following = _neighbour(route[(position + 1) % len(route)], "next", course)
    return f'<nav class="page-navigation">{previous}{following}</nav>'
