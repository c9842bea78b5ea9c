"""Take the picture of the labelling page, with the pen digits' own labels answering for the person."""

from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from site_browser import browser_tab

from run_notebooks import ROOT
from srm_nb import label_page, load_pen_digits

if __name__ == "__main__":
    images, labels, _ = load_pen_digits()
    with TemporaryDirectory() as scratch, browser_tab() as tab:
        (folder := Path(scratch, "digits")).mkdir()
        for row, image in enumerate(images):
            Image.fromarray(np.uint8(255 - 255 * np.pad(image, 2))).save(folder / f"{row}.png")
        with closing(label_page(folder, Path(scratch, "job"))) as page:
            tab.set_viewport_size({"width": 1280, "height": 780})
            tab.goto(page.url)
            for _round in range(4):
                tab.wait_for_selector("#busy", state="hidden")
                for row in tab.eval_on_selector_all(".tile", "all => all.map(tile => +tile.dataset.row)"):
                    tab.click(f".tile[data-row='{row}']")
                    tab.keyboard.type(f"/{labels[row]}\n")
                tab.click("#confirm")
            tab.wait_for_selector("#busy", state="hidden")
            tab.evaluate(
                "Promise.all([...document.querySelectorAll('img[src]')].map(image => image.decode()))"
            )
            tab.screenshot(path=ROOT / "nbs" / "site" / "page.png")
