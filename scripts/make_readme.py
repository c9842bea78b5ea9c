"""Write README.md and its picture from the cells and stored outputs of nbs/index.ipynb."""

import base64
import json
import re
from typing import Any

import nbformat

from run_notebooks import ROOT

INDEX, README, PICTURE = ROOT / "nbs" / "index.ipynb", ROOT / "README.md", ROOT / ".github" / "readme.png"


def _code_blocks(cell: Any) -> list[str]:
    directives = dict(re.findall(r"^#\| ([\w-]+):? ?(.*)", cell.source, re.MULTILINE))
    blocks = [] if "hide" in directives or "echo" in directives else [f"```python\n{cell.source}\n```"]
    for output in cell.outputs:
        if output.output_type == "stream":
            blocks.append(f"```\n{output.text}```")
        elif "image/png" in output.data:
            caption = json.loads(directives["fig-cap"])
            blocks.append(f"![{caption}]({PICTURE.relative_to(ROOT).as_posix()})\n\n*{caption}*")
        else:
            blocks.append(output.data["text/markdown"])
    return blocks


def readme(notebook: Any) -> tuple[str, bytes]:
    """The text, with its links starting from the top of the repository, and the one picture."""
    blocks = ["<!-- Written by `make readme` from nbs/index.ipynb. -->"]
    for cell in notebook.cells:
        blocks += _code_blocks(cell) if cell.cell_type == "code" else [cell.source]
    outputs = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    (picture,) = [data["image/png"] for data in outputs if "image/png" in data]
    text = re.sub(r"\[([^]]+)\]\(site/report\.html\)", r"\1 on the site", "\n\n".join(blocks))
    return re.sub(r"\]\(([\w/]+\.(ipynb|png))", r"](nbs/\1", text) + "\n", base64.b64decode(picture)


if __name__ == "__main__":
    text, png = readme(nbformat.read(INDEX, as_version=4))
    README.write_text(text, "utf-8")
    PICTURE.write_bytes(png)
