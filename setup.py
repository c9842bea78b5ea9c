"""Hand the package's metadata from settings.ini to setuptools, and put the book's pages into the wheel."""

import json
import shutil
from configparser import ConfigParser
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithPages(build_py):
    """The pages go in without their outputs, which are most of their size."""

    def run(self) -> None:
        super().run()
        if self.editable_mode:
            return
        pages = Path(self.build_lib, "srm_nb", "pages")
        shutil.rmtree(pages, ignore_errors=True)
        shutil.copytree(
            "nbs",
            pages,
            ignore=shutil.ignore_patterns(".*", "_*", "fonts", "*.html", "*.js", "*.css", "*.lua"),
        )
        for page in pages.rglob("*.ipynb"):
            notebook = json.loads(page.read_text("utf-8"))
            for cell in notebook["cells"]:
                cell.get("outputs", []).clear()
            page.write_text(json.dumps(notebook, indent=1), "utf-8")


config = ConfigParser()
config.read("settings.ini", encoding="utf-8")
settings = config.defaults()
extras = {name: value.split() for name, value in config["extras"].items() if name not in settings}

setup(
    description=settings["description"],
    license_expression=settings["license"],
    author=settings["author"],
    keywords=settings["keywords"].split(),
    install_requires=settings["requirements"].split(),
    extras_require=extras,
    cmdclass={"build_py": BuildWithPages},
    entry_points={
        "console_scripts": settings["console_scripts"].split(),
        "nbdev": ["srm-nb=srm_nb._modidx:d"],
    },
)
