"""Write the model file that every later release must open, and the outputs that it must still give.

Run this once for each new format version. A fixture of a released format is never written again.
"""

from pathlib import Path

import numpy as np

from srm_nb import SRMClassifier, load_digits, save_model
from srm_nb.io._migrations import FORMAT_VERSION

FIXTURES = Path(__file__).parents[1] / "tests" / "models"


def probe_images() -> np.ndarray:
    """Twelve digits that the fixture was not trained on, at another size than its frame."""
    return load_digits()[0][7:600:50]


def write_fixture(model: SRMClassifier, name: str) -> None:
    if not (path := FIXTURES / f"{name}.npz").exists():
        save_model(model, path)
        outputs = np.c_[model.decision_function(probe_images()), model.predict_proba(probe_images())]
        np.savetxt(path.with_suffix(".txt"), outputs, "%.8f", header="outputs, probabilities")


if __name__ == "__main__":
    images, labels = (part[:600:25] for part in load_digits())
    names = np.array(["007", "NA", "é"])[labels]
    kernel = "polynomial(upright, local_units(2.0, 1.25), order=2, compression=3)"
    model = SRMClassifier(views=kernel, crop=True, image_shape=(20, 20))
    write_fixture(model.fit(images, names), f"format-{FORMAT_VERSION}")

    pictures = [
        np.pad(image, 4 + k % 3)[..., None] * [1, 1, 0.9] for k, image in enumerate(load_digits()[0][:600:12])
    ]
    every_view = "upright + units + centred + whole + 0.1 * (blind + marks + placement + pixels + colour)"
    model = SRMClassifier(views=every_view, image_shape=(12, 12))
    model.fit(pictures[::5], load_digits()[1][:600:60], unlabelled=pictures[:30] + pictures[35:40])
    write_fixture(model, f"format-{FORMAT_VERSION}-views")
