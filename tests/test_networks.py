"""Networks by name. A tiny one with random weights serves, and `make test-pretrained` adds DINOv2."""

import json
import os
import shutil
import subprocess
import sys
from unittest.mock import patch

import numpy as np
import pytest
from PIL import Image
from test_cli import run, table

from srm_nb import SRMClassifier, load_model, save_model, suggest
from srm_nb.pictures._networks import Network
from srm_nb.srm._classifier import fitted_of

downloads = pytest.mark.skipif("SRM_NB_DOWNLOAD" not in os.environ, reason="only in make test-pretrained")


def tiny_network(folder, seed):
    torch, transformers = (pytest.importorskip(name) for name in ("torch", "transformers"))
    torch.manual_seed(seed)
    config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[16], depths=[1], layer_type="basic")
    transformers.ResNetModel(config).save_pretrained(folder)
    return folder


@pytest.fixture
def few(digits):
    return np.uint8(255 * digits[0][:600:20]), digits[1][:600:20]


def test_a_missing_extra_is_named(few, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ImportError, match="needs the extra 'pretrained'"):
        SRMClassifier(features="dinov2").fit(*few)


def test_a_model_keeps_its_network_and_refuses_other_weights(few, tmp_path):
    folder = tiny_network(tmp_path / "network", 0)
    model = SRMClassifier(features=folder, views="features").fit(*few)
    save_model(model, tmp_path / "model.npz")
    expected = model.predict_proba(few[0][:, ::-1])
    assert np.allclose(load_model(tmp_path / "model.npz").predict_proba(few[0][:, ::-1]), expected)
    moved = shutil.copytree(folder, tmp_path / "moved")
    tiny_network(folder, 1)
    with pytest.raises(ValueError, match="has other weights"):
        load_model(tmp_path / "model.npz")
    assert np.allclose(load_model(tmp_path / "model.npz", moved).predict_proba(few[0][:, ::-1]), expected)


def test_a_picture_is_embedded_once(few, tmp_path):
    folder, shown, embed = tiny_network(tmp_path, 2), [], Network._embed
    with patch.object(Network, "_embed", lambda self, batch: shown.append(len(batch)) or embed(self, batch)):
        suggest(few[0], 5, features=folder)
        SRMClassifier(features=folder, views="features").fit(*few).predict(few[0])
    assert sum(shown) == len(few[0]) + 2  # And the test pattern of each load


def test_pickled_weights_and_foreign_code_are_never_run(few, tmp_path):
    torch, folder = pytest.importorskip("torch"), tiny_network(tmp_path / "network", 0)
    config = json.loads((folder / "config.json").read_text())
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    own = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    (folder / "config.json").write_text(json.dumps(config | own))
    with pytest.raises(ValueError, match="Cannot load the network"):
        SRMClassifier(features=folder).fit(*few)
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "model.safetensors").unlink()
    torch.save({}, folder / "pytorch_model.bin")
    with pytest.raises(ValueError, match="needs safetensors"):
        SRMClassifier(features=folder).fit(*few)
    assert not (tmp_path / "ran").exists()


@downloads
def test_no_access_to_the_hub_is_named(few, tmp_path):
    np.savez(tmp_path / "few.npz", X=few[0], y=few[1])
    script = (
        "import sys, srm_nb.cli as c; sys.exit(c.main('fit few.npz --out m.npz --features dinov2'.split()))"
    )
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=offline, capture_output=True, text=True
    )
    assert done.returncode == 1 and "access to the Hub" in done.stderr and "Traceback" not in done.stderr


@downloads
def test_dinov2_through_the_commands(digits, tmp_path, capsys):
    for part, start in ("train", 0), ("test", 7):
        for row in range(start, 600, 20):
            (folder := tmp_path / part / str(digits[1][row])).mkdir(parents=True, exist_ok=True)
            Image.fromarray(np.uint8(255 * digits[0][row])).save(folder / f"{row}.png")
    model = tmp_path / "model.npz"
    code, out, _ = run(
        capsys, "fit", tmp_path / "train", "--out", model, "--features=dinov2", "--views=features"
    )
    assert code == 0 and "facebook/dinov2-small" in out
    assert len(fitted_of(load_model(model)).preparation.network.revision) == 40
    answers = table(run(capsys, "predict", model, tmp_path / "test")[1])
    assert (
        np.mean([f"{os.sep}{guess}{os.sep}" in source for source, guess in answers.to_numpy()[:, :2]]) > 0.85
    )
    assert run(capsys, "evaluate", model, tmp_path / "test")[0] == 0
    assert len(table(run(capsys, "suggest", tmp_path / "test", "--count=3", "--model", model)[1])) == 3
