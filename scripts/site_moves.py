"""Addresses that a released site had, and the pages that they now lead to."""

from pathlib import Path

_OF_PICTURES = ("stages", "smoothing", "upright", "local_units", "cropping", "paper", "marks", "colour")
MOVED = {
    **{f"features/{name}": f"pictures/{name}" for name in _OF_PICTURES},
    **{f"features/{name}": f"kernels/{name}" for name in ("polynomials", "patches", "views", "blends")},
    "features/recipes": "kernels/feature_maps",
    "trust/pixel_scale": "pictures/pixel_scale",
    "srm/own_features": "pictures/own_features",
    "srm/preparation": "pictures/parts",
    "srm/intake": "pictures/preparation",
    "srm/marked_images": "compat/marked_images",
    "io/format_1": "compat/format_1",
    "labelling/chosen_labels": "trust/chosen_labels",
}
_FORWARD = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Moved</title>
<a href="{0}">This page has moved.</a><script>location.replace("{0}" + location.hash)</script></html>
"""


def write_forwards(site: Path) -> None:
    for old, new in MOVED.items():
        (page := site / f"{old}.html").parent.mkdir(exist_ok=True)
        page.write_text(_FORWARD.format(f"../{new}.html"), "utf-8")


def real_pages(folder: Path) -> list[Path]:
    return [page for page in sorted(folder.rglob("*.html")) if f"{page.parent.name}/{page.stem}" not in MOVED]
