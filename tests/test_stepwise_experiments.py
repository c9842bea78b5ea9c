from functools import partial

import pandas as pd
from joblib import parallel_config

from srm_nb.experiments import _stepwise

SMALLER = {
    "simulated_points": {"alphas": [0.5, 2], "effort": 0.05},
    "finite_size_gaps": {"multiples": [1, 2], "effort": 0.1},
    "staircase_points": {"alphas": [0.01]},
    "svm_curves": {"sizes": [40, 320], "n_teachers": 2},
}


def test_reproduce_prints_and_writes_everything(tmp_path, monkeypatch, capsys):
    for name, arguments in SMALLER.items():
        monkeypatch.setattr(_stepwise, name, partial(getattr(_stepwise, name), **arguments))
    with parallel_config(backend="sequential"):
        _stepwise.reproduce(tmp_path)

    pictures = {path.stem.removeprefix("stepwise_") for path in tmp_path.glob("*.png")}
    assert pictures == {"figure_1", "figure_2", "finite_size", "staircase", "svm"}
    assert pd.read_csv(tmp_path / "stepwise_simulation.csv").gap.abs().max() < 0.02
    claims = pd.read_csv(tmp_path / "stepwise_claims.csv")
    assert "no" not in set(claims.holds)
    printed = capsys.readouterr().out
    assert all(claim in printed for claim in claims.claim)
