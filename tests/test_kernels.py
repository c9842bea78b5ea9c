"""Kernels as values, and parameters that say only what is true."""

import numpy as np
import pytest
from make_model_fixture import FIXTURES
from sklearn.base import clone

from run_notebooks import ROOT
from srm_nb import SRMClassifier, kernels, load_model, save_model
from srm_nb.io._migrations import _parameters_from_3
from srm_nb.kernels import Smooth, Upright, centred, marks, pixels, polynomial, upright
from srm_nb.kernels._views import parse_kernel
from srm_nb.srm._candidates import checked
from srm_nb.srm._classifier import fitted_of


@pytest.fixture
def few(digits):
    return digits[0][::25], digits[1][::25]


@pytest.mark.parametrize(
    "kernel",
    [
        (upright + centred) * (1 + marks),
        np.float64(0.5) * pixels + upright * 3,
        sum([upright, marks]) ** 2,
        upright + (centred + marks),
        polynomial(Upright(), Smooth(1.5), order=3, compression=0.5) + 1,
    ],
    ids=str,
)
def test_a_kernels_text_gives_it_back(kernel):
    assert parse_kernel(str(kernel)) == kernel


@pytest.mark.parametrize("make", [lambda: -1 * marks, lambda: marks + "marks", lambda: marks**0.5])
def test_what_is_no_kernel_is_refused(make):
    with pytest.raises(ValueError, match=r"neither a kernel|whole number"):
        make()


def test_a_value_trains_as_its_text_and_survives_a_clone_and_a_file(few, tmp_path):
    model = clone(SRMClassifier(views=[upright, pixels**2])).fit(*few)
    by_text = SRMClassifier(views=["pixels**2", "upright"]).fit(*few)
    save_model(model, tmp_path / "model.npz")
    loaded = load_model(tmp_path / "model.npz")
    assert loaded.views == model.views and loaded.best_params_["views"] == upright
    np.testing.assert_array_equal(loaded.decision_function(few[0]), by_text.decision_function(few[0]))


@pytest.mark.parametrize(
    ("parameters", "names"),
    [
        ({}, {"views"}),
        ({"local": True}, {"views"}),
        ({"local": False, "order": 1}, {"local", "beta", "order"}),
        (
            {"local": False, "order": 2, "symmetry": "flips"},
            {"local", "beta", "order", "compression", "symmetry"},
        ),
        ({"views": upright, "order": 2}, {"views", "order", "compression"}),
        ({"features": lambda X: np.asarray(X)[:, 0, :2]}, {"views", "features"}),
    ],
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_best_params_train_the_winner_again_and_say_no_more(few, parameters, names):
    model = SRMClassifier(**parameters).fit(*few)
    again = SRMClassifier(**model.best_params_).fit(*few)
    assert model.best_params_.keys() == {"structure", "gamma", *names} and len(again.path_) == 1
    assert fitted_of(again).machine.features.kernel == fitted_of(model).machine.features.kernel
    assert model.path_.query("views == 'upright + centred'").filter(["local", "beta"]).isna().all(axis=None)


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"views": "centred", "beta": 7}, "beta is for the paper's kernels"),
        ({"views": [centred], "local": False}, "local is for the paper's kernels"),
        ({"views": centred, "compression": 3}, "compression has no effect at order 1"),
        ({"order": 1, "compression": 3}, "compression has no effect at order 1"),
        ({"views": upright, "features": "dinov2"}, "features has no effect"),
    ],
)
def test_an_argument_that_would_be_ignored_is_refused(few, parameters, cause):
    with pytest.raises(ValueError, match=cause):
        SRMClassifier(**parameters).fit(*few)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"views": "centred", "beta": 7, "local": False, "stages": "upright"}, {"views": "centred"}),
        ({"stages": "upright"}, {"views": ["polynomial(upright)", "polynomial(upright, order=2)"]}),
        ({"normalise": [False, True], "order": 1, "compression": 3}, {"order": 1}),
    ],
)
def test_the_parameters_of_an_old_file_can_fit_again(old, new):
    assert _parameters_from_3(old, True) == new and checked(new)


@pytest.mark.parametrize("case", ["default", "groups", "blend", "symmetry", "large"])
def test_the_search_of_an_old_file_names_its_own_kernel(case):
    model = load_model(FIXTURES / "ca283fd" / f"{case}.npz")
    text = str(fitted_of(model).machine.features.kernel)
    assert model.path_["views"][model.best_index_] == text == model.best_params_.get("views", text)
    assert checked(model.best_params_) and checked(model.get_params())


def test_the_reference_names_all_that_is_public():
    page = (ROOT / "nbs" / "reference" / "02_kernels.ipynb").read_text("utf-8")
    assert [name for name in kernels.__all__ if f"`{name}" not in page] == []
