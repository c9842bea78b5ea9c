"""What halving and doubling each tuned constant does, and removing each mechanism, on sets that set none."""

import ast
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from joblib import Parallel, delayed
from tqdm import tqdm

import srm_nb
from benchmarks._record import record
from benchmarks._shapes import has_shapes

# For each study of `_studies`: the module, the name, and the values that take its place in turn.
# A ratio near 1 has its distance from 1 halved and doubled.
CONSTANTS: dict[str, list[tuple[str, str, Any, Any]]] = {
    "classifier": [
        ("pictures/_local_units", "_FLAT", 5e-5, 2e-4),
        ("pictures/_local_units", "_LEAST_SIDE", 12, 48),
        ("pictures/_upright", "MARGIN", 1.125, 1.5),
        ("pictures/_upright", "_EXTENT", 1.75, 7),
        ("pictures/_upright", "_INK", 0.175, 0.7),
        ("pictures/_upright", "_CLOSE_UP", 0.35, 1.4),
        ("pictures/_paper", "_PLAIN", 0.075, 0.3),
        ("pictures/_colour", "_CELLS", 2, 8),
        ("kernels/_patches", "_OFFSET", 0.01, 0.04),
        ("kernels/_patches", "_FAINT", 0.05, 0.2),
        ("capacity/_structures", "DEFAULT_GAMMAS", 25, 100),
        ("capacity/_blending", "_PULL", 0.25, 1),
        ("capacity/_blending", "_FLOOR", 0.025, 0.1),
        ("capacity/_search", "_FIRST_STEPS", 6, 24),
        ("capacity/_search", "_PRICE", 0.0015, 0.006),
        ("capacity/_search", "_SEVERAL", 2, 8),
    ],
    "carried": [("capacity/_one_decay", "LEAST_RIDGE", 0.005, 0.02)],
    "pool": [
        ("labelling/_unlabelled", "_NEIGHBOURS", 3, 12),
        ("labelling/_unlabelled", "_STEPS", 12, 50),
        ("labelling/_unlabelled", "_SELF_TRAINING_RIDGE", 0.1, 0.4),
        ("srm/_training", "_HELPFUL", 0.94, 0.985),
    ],
    "suggested": [
        ("labelling/_suggest", "_SHORTLIST", 5, 20),
        ("srm/_suggesting", "_DIRECTIONS", 25, 100),
        ("trust/_chosen_labels", "_UNSEEN", 1, 4),
        ("trust/_chosen_labels", "_LEAST_FACTOR", 0.125, 0.5),
        ("trust/_chosen_labels", "_MOST_FACTOR", 1.15, 1.6),
    ],
    "few": [
        ("trust/_error_estimate", "VARIANCE_INFLATION", 1.3, 2.2),
        ("trust/_few_examples", "_EXPONENT", 0.5, 2),
        ("trust/_few_examples", "_SLOWEST", 0.15, 0.6),
        ("trust/_few_examples", "_FASTEST", 1, 4),
        ("srm/_candidates", "SOUND_GAMMA", 0.01, 0.04),
    ],
    "copies": [
        ("trust/_near_copies", "_MATCHING", 0.075, 0.3),
        ("trust/_near_copies", "_CLEAR", 0.3, 0.8),
        ("trust/_near_copies", "_LOOSE", 0.4, 0.85),
        ("trust/_near_copies", "_NOTABLE", 0.05, 0.2),
    ],
}
_WITHOUT = "_automatic = lambda *given, every=_automatic: every(*given).where(lambda v: v.name != {!r})"
# For each study: the module, the name that a statement follows, that statement, and its meaning
CHANGES: dict[str, list[tuple[str, str, str, str]]] = {
    "classifier": [
        *[
            ("srm/_candidates", "_automatic", _WITHOUT.format(view), f"without {view}")
            for view in ("close", "wide", "evened", "marks", "placement", "blind", "colour")
        ],
        ("engine/_budget", "BUDGET", "BUDGET.blended = (600,)", "no first sample"),
        ("engine/_budget", "BUDGET", "BUDGET.blended = (75, 600)", "a first sample of 75"),
    ],
    "carried": [
        ("engine/_budget", "BUDGET", "BUDGET.blended = (150, 1500)", "weights from all examples"),
        *[
            (
                "capacity/_search",
                "_compare",
                "_compare = lambda grid, examples, ridges, known, whole=_compare: "
                f"whole(grid, examples, {{key: {factor} * ridge for key, ridge in ridges.items()}}, known)",
                f"the carried ridge times {factor}",
            )
            for factor in (0.5, 2)
        ],
    ],
    "pool": [
        (
            "labelling/_unlabelled",
            "_PROPAGATION_RIDGES",
            "_PROPAGATION_RIDGES = (0.05,)",
            "one ridge for the propagation",
        ),
    ],
}


def _insert(file: Path, name: str, statement: str) -> None:
    """Put `statement` right after the definition of `name`, where compiled loops see it too."""
    lines = file.read_text("utf-8").splitlines()
    (end,) = [
        node.end_lineno
        for node in ast.parse("\n".join(lines)).body
        if getattr(node, "name", "") == name
        or name in ast.unparse(getattr(node, "targets", [ast.Pass()])[0]).strip("()").split(", ")
    ]
    file.write_text("\n".join([*lines[:end], statement, *lines[end:]]), "utf-8")


def measure(study: str, module: str, name: str, statement: str, words: str, data: Path) -> pd.DataFrame:
    """One study, in a process that imports an edited copy of the package."""
    with TemporaryDirectory() as folder:
        package = shutil.copytree(Path(srm_nb.__file__).parent, Path(folder) / "srm_nb")
        if module:
            _insert(package / f"{module}.py", name, statement)
        paths = os.pathsep.join([folder, str(Path(__file__).parents[1])])
        printed = subprocess.check_output(
            [sys.executable, "-m", "benchmarks._studies", study, data.resolve()],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": paths, "OMP_NUM_THREADS": "1", "TQDM_DISABLE": "1"},
        )
    means = pd.DataFrame(json.loads(printed)).groupby("data", sort=False).mean().reset_index()
    return pd.concat([means[[]].assign(study=study, module=module, change=words), means], axis=1)


def run(data: Path | None) -> None:
    if data is None or not has_shapes(data, "constants"):
        return
    cases: list[tuple[str, ...]] = []
    for study, constants in CONSTANTS.items():
        cases += [(study, "", "", "", "nothing"), *((study, *change) for change in CHANGES.get(study, []))]
        for module, name, *values in constants:
            cases += [(study, module, name, *[f"{name} = {value}"] * 2) for value in values]
    jobs = Parallel(-1, "threading", return_as="generator")(delayed(measure)(*case, data) for case in cases)
    record("constants", pd.concat(tqdm(jobs, "changes", total=len(cases))))
