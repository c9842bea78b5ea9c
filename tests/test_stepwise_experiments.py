from functools import partial

import pandas as pd
from joblib import parallel_config

from srm_nb.experiments import _stepwise

SMALLER = {
    "simulated_points": {"alphas": [0.5, 2], "effort": 0.05},
    "finite_size_gaps": {"multiples": [1, 2], "effort": 0.1},
    "svm_curves": {"sizes": [40, 320], "n_teachers": 2},
    "scaling_curves": {"inputs": [8, 16, 32], "most_examples": 1024},
}


def test_reproduce_prints_and_writes_everything(tmp_path, monkeypatch, capsys):
    for name, arguments in SMALLER.items():
        monkeypatch.setattr(_stepwise, name, partial(getattr(_stepwise, name), **arguments))
    with parallel_config(backend="sequential"):
        _stepwise.reproduce(tmp_path)

    pictures = {path.stem.removeprefix("stepwise_") for path in tmp_path.glob("*.png")}
    assert pictures == {"figure_1", "figure_2", "finite_size", "svm"}
    assert pd.read_csv(tmp_path / "stepwise_simulation.csv").gap.abs().max() < 0.02
    claims = pd.read_csv(tmp_path / "stepwise_claims.csv")
    holds = claims.set_index("claim").holds
    assert holds["and falls again at P of order N²"] == "yes"
    # With 32 inputs the floor is only a shoulder, and two teachers are too few to judge the prediction.
    assert holds["the SVM's error rests at a floor"] == "no"
    assert "no" not in set(
        holds.drop(["the SVM's error rests at a floor", "the toy model predicts real SVMs"])
    )
    svms = pd.read_csv(tmp_path / "stepwise_svm.csv").query(
        "teacher == 'quadratic' and examples >= 4 * N > 32"
    )
    assert (svms.error / svms.theory).between(0.85, 1.15).all() and len(svms) > 10
    printed = capsys.readouterr().out
    assert all(claim in printed for claim in claims.claim)
