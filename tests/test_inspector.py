"""The inspector: its guarantee, its maps, its file and its commands."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RationalQuadratic
from sklearn.utils.estimator_checks import check_estimator
from test_cli import run
from test_networks import tiny_network

from srm_nb import Audit, Inspector, SRMClassifier, load_model, save_model
from srm_nb.engine._budget import BUDGET
from srm_nb.trust._inspection import PatchLeverage, conformal_threshold


def plates(count, seed=0, scratched=False, shape=(40, 60)):
    """Grainy plates on a perfectly even ground. A scratch lies at rows 8 to 12 and columns 42 to 46."""
    pictures = np.full((count, *shape), 30, np.uint8)
    pictures[:, 5:-5, 5:-5] = np.random.default_rng(seed).normal(150, 6, pictures[:, 5:-5, 5:-5].shape)
    if scratched:
        pictures[:, range(8, 13), range(42, 47)] = 60
    return pictures


@pytest.fixture(scope="module")
def inspector():
    return Inspector(false_alarms=0.1).fit(plates(20))


def test_held_out_values_are_a_gaussian_process_refitted():
    patches, groups = np.random.default_rng(0).normal(size=(9, 2, 2, 3)), np.array([0, 1, 2] * 3)
    leverage = PatchLeverage.of(patches, [(3, 1.0)])
    points, own = leverage.landmarks[0].astype(float), groups.repeat(4) == 1
    process = GaussianProcessRegressor(RationalQuadratic(), alpha=0.1, optimizer=None)
    _, spread = process.fit(points[~own], np.zeros(24)).predict(points[own], return_std=True)
    np.testing.assert_allclose(leverage.held_out(groups)[groups == 1].ravel(), spread**2, rtol=1e-5)


@given(st.integers(0, 99), st.lists(st.integers(1, 4), min_size=11, max_size=40), st.floats(0.1, 0.6))
def test_whichever_group_is_new_the_mean_rate_is_kept(seed, sizes, rate):
    rng, groups = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    scores = rng.normal(size=len(groups)) + 3 * rng.normal(size=len(sizes))[groups]
    news = groups == np.arange(len(sizes))[:, None]
    rates = [np.mean(scores[new] > conformal_threshold(scores[~new], groups[~new], rate)) for new in news]
    assert rate - 2 / len(sizes) <= np.mean(rates) <= rate + 1e-9


def test_groups_are_held_out_whole():
    rng = np.random.default_rng(0)
    rows, new = (
        rng.normal(size=(60, 8)).repeat(3, axis=0) + rng.normal(0, 0.01, (180, 8)),
        rng.normal(size=(999, 8)),
    )
    alone, grouped = (Inspector().fit(rows, groups=groups) for groups in (None, np.arange(180) // 3))
    assert np.mean(grouped.predict(new) == -1) < 0.12 < 0.5 < np.mean(alone.predict(new) == -1)
    with pytest.raises(ValueError, match="needs 19 groups of good pictures, and there are 18"):
        Inspector().fit(rows, groups=np.arange(180) // 10)


def test_pictures_beyond_the_landmarks_serve_the_threshold(monkeypatch):
    monkeypatch.setattr(BUDGET, "inspected", 30)
    rows = np.random.default_rng(0).normal(size=(3000, 4))
    model = Inspector(false_alarms=0.01).fit(rows[:999])
    assert np.sum(model.held_out_scores_ < -1) == 9 and np.mean(model.predict(rows[999:]) == -1) < 0.025
    grouped = Inspector().fit(rows[:999], groups=np.arange(999) // 9)
    assert np.isnan(grouped.held_out_scores_).sum() == 30 * 8


def test_the_peak_lies_on_the_defect_at_any_size_and_in_colour(inspector):
    bad = plates(3, 1, scratched=True)
    assert set(inspector.predict(bad)) == {-1} and np.mean(inspector.predict(plates(20, 2)) == 1) > 0.7
    small, large = inspector.maps([bad[0], np.dstack([bad[0].repeat(3, 0).repeat(3, 1)] * 3)])
    assert small.shape == (40, 60) and large.shape == (120, 180)
    assert np.abs(np.subtract(np.unravel_index(small.argmax(), small.shape), (10, 44))).max() <= 3
    on_the_ground = plates(1, 3)
    on_the_ground[0, 1, 20:30] = 60
    assert inspector.predict(on_the_ground) == inspector.predict(1e9 * plates(1)) == -1


def test_defects_and_copies_never_enter_the_model(inspector):
    good, bad = plates(20), plates(2, 1, scratched=True)
    model = Inspector(false_alarms=0.1).fit([*bad, *good, good[3]], [-1] * 2 + [1] * 21)
    np.testing.assert_array_equal(model.held_out_scores_[2:22], inspector.held_out_scores_)
    np.testing.assert_allclose(model.held_out_scores_[:2], inspector.score_samples(bad), rtol=1e-4)
    assert model.held_out_scores_[22] == model.held_out_scores_[5]


@pytest.mark.filterwarnings("ignore")
def test_it_is_a_scikit_learn_outlier_detector():
    check_estimator(Inspector(false_alarms=0.2))


@pytest.mark.parametrize("kind", ["none", "function", "network"])
def test_a_saved_inspector_scores_alike(tmp_path, kind):
    features = {"none": None, "function": lambda X: np.reshape(X, (len(X), -1))[:, ::7]}.get(kind)
    features = tiny_network(tmp_path / "net") if kind == "network" else features
    model, new = Inspector(features, 0.2).fit(plates(6)), plates(2, 1, scratched=True)
    save_model(model, tmp_path / "model.npz")
    loaded = load_model(tmp_path / "model.npz", features)
    assert type(loaded) is Inspector and loaded.false_alarms == 0.2
    np.testing.assert_array_equal(loaded.maps(new), model.maps(new))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_bad_input_is_named(inspector):
    broken = plates(60).astype(float)
    broken[55, 0, 0] = np.nan
    for job, cause in [
        (lambda: inspector.predict(broken), "Image 55 holds NaN"),
        (lambda: inspector.predict(np.zeros((1, 40, 60, 5))), "3 channels are expected"),
        (lambda: Inspector(false_alarms=5).fit(broken), "between 0 and 1"),
        (lambda: Inspector().fit(plates(10)), "needs 19 different good pictures, and there are 10.*0.091"),
        (lambda: inspector.predict(1e30 * plates(1)), "overflow"),
        (lambda: Audit(inspector, broken), "SRMClassifier"),
        (lambda: SRMClassifier().fit(plates(4), [1] * 4), "use Inspector"),
    ]:
        with pytest.raises(ValueError, match=cause):
            job()


@pytest.mark.filterwarnings("ignore:The best")
def test_a_classifier_that_misses_a_few_defects_points_here():
    with pytest.warns(
        UserWarning, match="Of the 3 pictures outside the commonest class, 3 are misclassified.*Inspector"
    ):
        SRMClassifier(views="pixels").fit(plates(40), [0] * 37 + [1] * 3)


def test_from_a_folder_to_a_list_of_rejects(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for folder, pictures in {"parts/fine": plates(20), "parts/b&d": plates(2, 1, True)}.items():
        Path(folder).mkdir(parents=True)
        for k, picture in enumerate(pictures):
            Image.fromarray(picture).save(f"{folder}/{k}.png")
    fit = ["fit", "--one-class", "--out", "model.npz", "--report", "report.html"]
    assert "Name the good one with --good" in run(capsys, *fit, "parts")[2]
    code, out, _ = run(capsys, *fit, "parts", "--good", "fine")
    assert code == 0 and "20 good pictures" in out and "2 of 2 defective" in out
    assert "parts/b&amp;d/0.png" in Path("report.html").read_text("utf-8")
    assert run(capsys, *fit, "parts/fine")[0] == 0

    Path("parts/b&d/torn.png").write_bytes(b"\x89PNG")
    code, out, err = run(
        capsys, "predict", "model.npz", "parts", "--marked", "marked", "--sort-into", "sorted"
    )
    table = pd.read_csv(io.StringIO(out))
    assert code == 1 and "torn.png" in err and "Flagged 2 of 22" in err
    assert (
        list(table.query("score > 1")["prediction"]) == ["flagged"] * 2
        and len(list(Path("sorted/good").iterdir())) == 20
    )
    red, green, _ = np.asarray(Image.open("marked/0.png"), int).transpose(2, 0, 1)
    assert (red - green)[10, 44] > 50 > (red - green)[30, 20] and len(list(Path("marked").iterdir())) == 2
    out = run(capsys, "evaluate", "model.npz", "parts", "--good", "fine")[1]
    assert "0 of 20 good" in out and "2 of 2 defective" in out
    for command, cause in [
        ("fit parts --one-class --balanced --out m.npz", "--balanced is for a classifier"),
        ("predict model.npz parts --top 2", "are for a classifier"),
        ("predict model.npz parts --marked parts/marked", "would be read again"),
        ("explain model.npz parts --out why.html", "is not a classifier"),
    ]:
        code, out, err = run(capsys, *command.split())
        assert code == 1 and cause in err and not out
