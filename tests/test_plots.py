import io

import matplotlib.pyplot as plt
import numpy as np
import pytest

from srm_nb import SRMClassifier, plots

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def drawn(figure):
    figure.savefig(io.BytesIO(), format="svg")
    return figure


@pytest.mark.parametrize(
    "parameters",
    [
        {"gamma": 0},
        {"gamma": [0, 10]},
        {"criterion": "vc"},
        {"criterion": "gcv", "structure": ["pca", "obd", "early_stopping"]},
    ],
    ids=str,
)
def test_the_choice_is_marked_on_any_path(digits, parameters):
    model = SRMClassifier(local=False, beta=0, **parameters).fit(*(part[::25] for part in digits))
    star = drawn(plots.plot_path(model)).axes[2].lines[-1]
    assert tuple(star.get_xydata()[0]) == (model.best_params_["gamma"], model.capacity_)


def test_labels_stay_text_and_rows_of_no_weight_are_left_out(digits):
    images, labels = (part[:400:10] for part in digits)
    names = np.array([r"$\bad$", "a\nb"])[labels]
    names[[3, 30]] = names[[30, 3]]
    model = SRMClassifier(local=False).fit(images, names, sample_weight=np.arange(40) != 3)
    ax = drawn(plots.plot_confusion(model)).axes[0]
    assert [tick.get_text() for tick in ax.get_xticklabels()] == [r"$\bad$", r"a\nb"]
    assert [text.get_text() for text in ax.texts] == ["19", "1", "19"]
    figure = drawn(plots.plot_suspects(model, images, names=[f"${k}^$" for k in range(40)]))
    assert [ax.get_title().split()[0] for ax in figure.axes if ax.get_visible()] == ["$30^$"]
    assert drawn(plots.plot_rejection(model)).axes[0].lines[0].get_ydata()[0] == 1 / 39
    with pytest.raises(ValueError, match="40 training images"):
        plots.plot_suspects(model, images[1:])
    with pytest.raises(ValueError, match="not a class"):
        plots.plot_confusion(model, images, labels)
