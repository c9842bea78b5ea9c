"""The search index: the prose under each heading. Quarto's own index would hold the code as well."""

import json
from html.parser import HTMLParser
from pathlib import Path

INDEX = "site_libs/search-index.js"
LEFT_OUT = {"annotation", "nav", "script", "style", "summary", "pre.sourceCode", "span.screen-reader-only"}
HEADINGS = {"h1": "title", "h2": "section", "h3": "section"}


class Sections(HTMLParser):
    """A page's entries: one for its opening, and one for each heading."""

    def __init__(self, html: str, href: str) -> None:
        super().__init__()
        self.entries = [{"href": href, "title": "", "section": "", "text": ""}]
        self._in_main, self._skipped, self._field, self._anchor = False, "", "text", ""
        self.feed(html)
        for entry in self.entries:
            entry.update({key: " ".join(value.split()) for key, value in entry.items()})

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes, first = dict(attrs), self.entries[0]
        self._in_main |= tag == "main"
        if not self._in_main or self._skipped:
            return
        kind = f"{tag}.{(attributes.get('class') or '').partition(' ')[0]}"
        if tag in LEFT_OUT or kind in LEFT_OUT:
            self._skipped = tag
        elif tag == "section":
            self._anchor = attributes.get("id") or ""
        elif tag in HEADINGS:
            self._field = HEADINGS[tag]
            if tag != "h1":
                self.entries.append(first | {"href": f"{first['href']}#{self._anchor}", "text": ""})

    def handle_endtag(self, tag: str) -> None:
        if tag == self._skipped:
            self._skipped = ""
        elif tag in HEADINGS:
            self._field = "text"
        elif tag == "main":
            self._in_main = False

    def handle_data(self, data: str) -> None:
        if self._in_main and not self._skipped:
            self.entries[-1][self._field] += data


def write_index(site: Path) -> None:
    pages = {
        page.relative_to(site).as_posix(): page.read_text("utf-8") for page in sorted(site.rglob("*.html"))
    }
    entries = [entry for href, html in pages.items() for entry in Sections(html, href).entries]
    # A page opened from disk may load a script, but not fetch a file.
    (site / INDEX).write_text(f"window.searchIndex = {json.dumps(entries)};\n", "utf-8")
