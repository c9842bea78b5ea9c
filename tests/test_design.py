"""The plain method as an oracle, and new parts that are each added in one place."""

from dataclasses import dataclass, field

import nbformat
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from run_notebooks import ROOT
from srm_nb import SRMClassifier, load_model, plots, save_model
from srm_nb.app._report import summary
from srm_nb.capacity._criteria import CRITERIA, Criterion
from srm_nb.kernels import colour
from srm_nb.kernels._kernel import KERNELS, Inputs, View
from srm_nb.pictures._stages import STAGES, Stage


def plain_method(*arguments):
    cells = nbformat.read(ROOT / "nbs/capacity/04_plain_method.ipynb", 4).cells
    (source,) = [cell.source for cell in cells if cell.source.startswith("def plain_method")]
    exec(source, names := {"np": np})
    return list(names["plain_method"](*arguments))


@given(st.integers(0, 99), st.integers(12, 60), st.integers(1, 5), st.integers(2, 5), st.integers(3, 40))
@pytest.mark.filterwarnings("ignore:The best", "ignore:The number of unique")
def test_the_classifier_is_the_plain_method(seed, count, height, width, n_classes):
    rng = np.random.default_rng(seed)
    labels = np.arange(count) % min(n_classes, count // 2)
    images = rng.normal(size=(count, height, width)) + rng.normal(size=(40, height, width))[labels]
    new, grid = images[:5] + 0.3, {"beta": [0, 0.7], "order": [1, 2, 3], "gamma": [1e-3, 0.03, 1]}
    candidates = plain_method(images, labels, new, *grid.values())
    model = SRMClassifier(local=False, **grid).fit(images, labels)
    columns = ["loo_mse", "beta", "order", "gamma", "capacity"]
    np.testing.assert_allclose(model.path_[columns], [candidate[:5] for candidate in candidates], rtol=1e-8)
    np.testing.assert_allclose(model.decision_function(new), min(candidates)[5], atol=1e-8)


def test_a_new_stage_is_one_class(digits, tmp_path, request):
    @dataclass(frozen=True)
    class Profiles(Stage, name="profiles"):
        power: float = 1.0

        def __call__(self, images):
            return np.hstack([images.sum(axis=1), images.sum(axis=2)]) ** self.power

    request.addfinalizer(lambda: STAGES.pop("profiles"))
    X, y, new = digits[0][::20], digits[1][::20], digits[0][1::20]
    texts = [
        f"polynomial({stages}, order={order})"
        for stages in ("profiles(power=0.5)", "smooth(1), profiles(9)")
        for order in (1, 2)
    ]
    model = SRMClassifier(views=texts).fit(X, y)
    assert summary(model)["Inputs"] == "profiles(power=0.5)"
    assert model.best_params_["views"].startswith("polynomial(profiles(power=0.5)")
    assert len(plots.plot_path(model).axes[1].lines) == 4 + 1

    save_model(model, tmp_path / "model.npz")
    by_hand = SRMClassifier().fit(Profiles(0.5)(X), y).decision_function(Profiles(0.5)(new))
    for same in (model, load_model(tmp_path / "model.npz"), SRMClassifier(**model.best_params_).fit(X, y)):
        np.testing.assert_allclose(same.decision_function(new), by_hand, atol=1e-9)


def test_a_new_kernel_with_an_input_of_its_own_is_written_in_one_place(tmp_path, request):
    @dataclass(frozen=True)
    class Blue(Stage, name="blue"):
        def __call__(self, images):
            return images[..., 2].max(axis=(1, 2)) % 2

    @dataclass(frozen=True)
    class Parity(View, kind="parity"):
        inputs: Inputs = field(default=Inputs("blue"))

        def between(self, left, right):
            return np.exp(-((left - right.T) ** 2))

    request.addfinalizer(lambda: (STAGES.pop("blue"), KERNELS.pop("parity")))
    # Whether the strongest blue is odd: neither grey nor colour shows it.
    rng = np.random.default_rng(0)
    pictures = [rng.integers(rng.integers(100, 200), size=(12 + k % 3, 12, 3)) for k in range(80)]
    for X in (pictures, np.array([picture[:12] for picture in pictures])):
        y = np.array([picture[..., 2].max() % 2 for picture in X])
        model = SRMClassifier(views=["colour + whole", Parity() * (9 + colour)]).fit(X[:40], y[:40])
        save_model(model, tmp_path / "model.npz")
        loaded = load_model(tmp_path / "model.npz")
        assert loaded.kernel_ == "quadratic kernel on colour, parity kernel on parity"
        assert loaded.score(X[40:], y[40:]) == 1 and np.median(loaded.familiarity(X[40:])) > 0.2
        np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))


def test_a_new_criterion_is_one_entry(digits, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(
            CRITERIA, "toy", Criterion(lambda path: np.abs(path["capacity"] - 20), "distance from 20")
        )
        model = SRMClassifier(criterion="toy", local=False).fit(digits[0][::20], digits[1][::20])
        assert (
            abs(model.capacity_ - 20) < 1
            and plots.plot_path(model).axes[1].get_ylabel() == "distance from 20"
        )
        save_model(model, tmp_path / "model.npz")
    loaded = load_model(tmp_path / "model.npz")
    assert loaded.criterion == "toy" and loaded.path_.equals(model.path_)
    np.testing.assert_array_equal(loaded.predict(digits[0][1::20]), model.predict(digits[0][1::20]))
