"""What the site adds around a page: its lecture, the ways to run it, and the next reading.

It is added to Quarto's output, and so stays out of the search.
"""

import re
from html import escape
from pathlib import Path

import nbformat
from nbdev.doclinks import nbpath2html

from book_pages import COURSE, SOURCE, Lecture
from site_downloads import DOWNLOADS, WHEEL, colab_address

TITLE = re.compile(r'<header id="title-block-header".*?</header>', re.DOTALL)
NAVIGATION = re.compile(r'<nav class="page-navigation">.*?</nav>', re.DOTALL)


def address(notebook: Path) -> str:
    """That of its page, from the top of the site."""
    return str(nbpath2html(notebook.relative_to(SOURCE)).as_posix())


def _place(notebook: Path, course: list[Lecture]) -> str:
    def link(lecture: Lecture) -> str:
        return f'<a href="../{address(COURSE)}">Lecture {lecture.number}: {escape(lecture.question)}</a>'

    for lecture in course:
        if notebook in lecture.readings:
            position = lecture.readings.index(notebook) + 1
            return f"{link(lecture)} Reading {position} of {len(lecture.readings)}."
    return " ".join(f"Shown in {link(lecture)}" for lecture in course if notebook in lecture.shown)


def _ways_to_run(notebook: Path) -> str:
    page = notebook.relative_to(SOURCE)
    top = "../" * (len(page.parts) - 1)
    ways = [
        f'<a download href="{top}{DOWNLOADS}/{page.as_posix()}">Download the notebook</a>',
        f'<a download href="{top}{WHEEL}">Download the package</a>',
    ]
    if colab := colab_address(page):
        ways.append(f'<a href="{colab}">Open in Colab</a>')
    return " · ".join(ways)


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


def with_links(html: str, notebook: Path, course: list[Lecture]) -> str:
    """The page of `notebook`. A reading's neighbours are those of the course, and not of the sidebar."""
    links = f'<div class="page-links"><p>{_place(notebook, course)}</p><p>{_ways_to_run(notebook)}</p></div>'
    html = TITLE.sub(lambda title: title[0] + links, html)
    # The route begins and ends at the course's page.
    route = [COURSE, *(reading for lecture in course for reading in lecture.readings)]
    if notebook not in route:
        return html
    position = route.index(notebook)
    previous = _neighbour(route[position - 1], "previous", course) if position else "<div></div>"
    following = _neighbour(route[(position + 1) % len(route)], "next", course)
    return NAVIGATION.sub(lambda _: f'<nav class="page-navigation">{previous}{following}</nav>', html)
