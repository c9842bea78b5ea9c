"""Networks by name. Tiny ones with random weights serve, and `make test-pretrained` adds DINOv2."""

import json
import os
import pickle
import shutil
import subprocess
import sys
from importlib.util import find_spec
from unittest.mock import patch

import dask.array as da
import numpy as np
import pytest
from local_hub import serving_hub
from PIL import Image
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from test_cli import run, table

from srm_nb import SRMClassifier, load_model, save_model, suggest
from srm_nb.pictures._embeddings import _OWN_COMMITS, Network, is_own_name
from srm_nb.srm._classifier import fitted_of

downloads = pytest.mark.skipif("SRM_NB_DOWNLOAD" not in os.environ, reason="only in make test-pretrained")
FIRST, SECOND, DINOV2 = 40 * "1", 40 * "2", "facebook/dinov2-small"
RESNET = {"embedding_size": 8, "hidden_sizes": [16], "depths": [1], "layer_type": "basic"}
VIT = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}


def tiny_network(folder, seed=0, kind="ResNet", settings=RESNET, **saving):
    torch, transformers = (pytest.importorskip(name) for name in ("torch", "transformers"))
    torch.manual_seed(seed)
    config = getattr(transformers, f"{kind}Config")(**settings)
    getattr(transformers, f"{kind}Model")(config).save_pretrained(folder, **saving)
    return folder


def configure(folder, entries):
    file = folder / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | entries))


def fit(features, few, **parameters):
    return SRMClassifier(features=features, **{"views": "features"} | parameters).fit(*few)


def network_of(model):
    return fitted_of(model).preparation.embedding


def edited(path, change):
    "A copy of a model file, whose network has other fields."
    with np.load(path) as stored:
        entries = dict(stored)

    def with_change(tagged):
        if tagged.get("record") == "network":
            tagged["fields"] = {"dict": list((dict(tagged["fields"]["dict"]) | change).items())}
        return tagged

    header = json.loads(entries["header"].item(), object_hook=with_change)
    np.savez(copy := path.with_name("edited.npz"), **entries | {"header": json.dumps(header).encode()})
    return copy


@pytest.fixture
def hub(tmp_path, monkeypatch):
    pytest.importorskip("transformers")
    with serving_hub(tmp_path / "hub", monkeypatch) as hub:
        tiny_network(hub.commit("someone/net", FIRST))
        yield hub


@pytest.fixture
def few(digits):
    return np.uint8(255 * digits[0][:600:20]), digits[1][:600:20]


def test_a_missing_extra_is_named(few, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ImportError, match="needs the extra 'pretrained'"):
        SRMClassifier(features="dinov2").fit(*few)


def test_a_folder_is_named_again_and_leaves_no_path(few, tmp_path):
    folder, path = tiny_network(tmp_path / "private" / "net"), tmp_path / "model.npz"
    save_model(model := fit(folder, few), path)
    assert b"private" not in path.read_bytes()
    with pytest.raises(ValueError, match=r"folder called 'net'.*features=\"FOLDER\".*--features FOLDER"):
        load_model(path)
    loaded = load_model(path, moved := shutil.move(folder, tmp_path / "moved"))
    assert (model.features_, loaded.features_) == ("net", "moved")
    expected = model.predict_proba(few[0][:, ::-1])
    for copy in loaded, pickle.loads(pickle.dumps(loaded)), clone(loaded).fit(*few):
        np.testing.assert_allclose(copy.predict_proba(few[0][:, ::-1]), expected)
    with pytest.raises(ValueError, match="has other weights"):
        load_model(path, tiny_network(moved, 1))
    with pytest.raises(ValueError, match="must be its name or folder"):
        load_model(path, np.ravel)


def test_the_report_has_no_path_to_the_network(few, tmp_path, capsys):
    folder, report = tiny_network(tmp_path / "private" / "my_net"), tmp_path / "report.html"
    np.savez(data := tmp_path / "few.npz", X=few[0], y=few[1])
    options = "--features", folder, "--views=features", "--report", report
    code, out, _ = run(capsys, "fit", data, "--out", tmp_path / "model.npz", *options)
    assert code == 0 and all("my_net" in text and "private" not in text for text in (out, report.read_text()))


@pytest.mark.parametrize("views", ["features", ["features", "upright"]], ids=["chosen", "not chosen"])
def test_a_whole_path_in_an_earlier_file_is_neither_opened_nor_kept(few, tmp_path, views):
    folder, path = tiny_network(tmp_path / "private" / "net"), tmp_path / "model.npz"
    save_model(model := fit(folder, few, views=views), path)
    old = edited(path, {"name": str(folder)})
    with pytest.raises(ValueError, match="folder called 'net'"):
        load_model(old).fit(*few)
    for features in [folder] if views == "features" else [folder, None]:
        save_model(loaded := load_model(old, features), path)
        assert loaded.features_ == "net" and b"private" not in path.read_bytes()
        np.testing.assert_array_equal(loaded.predict_proba(few[0]), model.predict_proba(few[0]))


def test_a_file_alone_fetches_nothing(few, hub, tmp_path):
    save_model(model := fit("someone/net", few), path := tmp_path / "model.npz")
    hub.forget()
    with pytest.raises(ValueError, match=r'features="someone/net"\), or --features someone/net'):
        load_model(path)
    with pytest.raises(ValueError, match="sets the field 'source'"):
        load_model(edited(path, {"source": f"someone/net@{FIRST}"}))
    with pytest.raises(ValueError, match="--features FOLDER"):  # Nothing to paste into a shell
        load_model(edited(path, {"name": "someone/net; exit"}))
    assert hub.asked == []
    assert np.allclose(load_model(path, "someone/net").predict_proba(few[0]), model.predict_proba(few[0]))


def test_a_network_that_lost_the_search_is_not_fetched_later(digits, few, hub, tmp_path):
    save_model(
        model := fit("someone/net", few, views=["features", "upright"]), path := tmp_path / "model.npz"
    )
    hub.forget()
    loaded = load_model(path)
    assert np.array_equal(loaded.predict(few[0]), model.predict(few[0]))
    assert len(suggest(np.uint8(255 * digits[0][7:600:20]), 3, model=loaded)) == 3
    for again in loaded.fit, clone(loaded).fit, lambda X, y: cross_val_score(loaded, X, y, cv=2):
        with pytest.raises(ValueError, match="--features someone/net"):
            again(*few)
    assert hub.asked == []
    assert load_model(path, "someone/net").fit(*few).features_ == "someone/net"


def test_a_file_chooses_no_revision_or_folder_for_an_own_network(few, hub, tmp_path, monkeypatch):
    tiny_network(hub.commit(DINOV2, _OWN_COMMITS[DINOV2]))
    tiny_network(hub.commit(DINOV2, SECOND), 1)
    save_model(fit("dinov2", few), path := tmp_path / "model.npz")
    tiny_network(tmp_path / DINOV2, 2)
    monkeypatch.chdir(tmp_path)
    for revision in SECOND, "refs/pr/1", None:
        hub.forget()
        load_model(edited(path, {"revision": revision})).fit(*few)
        assert {commit for _, commit, _ in hub.asked} == {_OWN_COMMITS[DINOV2]}


def test_which_names_are_the_packages_own():
    assert is_own_name("dinov2") and is_own_name(DINOV2)
    assert not any(map(is_own_name, ["someone/net", f"{DINOV2}@{FIRST}", f"./{DINOV2}", "/dinov2", ""]))


def test_a_model_is_refitted_with_the_same_revision(few, hub, tmp_path):
    save_model(model := fit("someone/net", few), path := tmp_path / "model.npz")
    tiny_network(hub.commit("someone/net", SECOND), 1)
    hub.forget()
    loaded = load_model(path, "someone/net")
    assert network_of(clone(loaded).fit(*few)).revision == network_of(loaded.fit(*few)).revision == FIRST
    assert network_of(model.fit(*few)).revision == FIRST and model.features == "someone/net"
    assert network_of(fit("someone/net", few)).revision == SECOND
    assert network_of(fit(f"someone/net@{FIRST}", few)).revision == FIRST


@pytest.mark.parametrize("is_mirror", [False, True], ids=["hub", "mirror"])
@pytest.mark.parametrize("file", ["preprocessor_config.json", "processor_config.json"])
def test_a_fault_of_the_hub_is_not_taken_for_absent_settings(few, hub, file, is_mirror):
    hub.is_mirror = is_mirror

    def colours():
        return Network.suited_to("someone/net", few[0], "none")._loaded.colours

    assert colours() == ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
    settings = {"image_mean": [0.5] * 3, "image_std": [0.25] * 3}
    settings = settings if file.startswith("pre") else {"image_processor": settings}
    (tiny_network(hub.commit("someone/net", SECOND)) / file).write_text(json.dumps(settings))
    hub.failing = {file}
    with pytest.raises(ValueError, match=r"503.*access to the Hub"):
        colours()
    hub.failing = set()
    assert colours() == ([0.5] * 3, [0.25] * 3)


@pytest.mark.parametrize(
    "entries",
    [
        {"_attn_implementation_internal": "other/kernel"},
        {"attn_implementation": "kernels-community/flash-attn"},
        {"transformers_weights": "adapter_model.bin"},
        {"auto_map": {"AutoModel": "other/code--own.Model"}},
    ],
    ids=lambda entries: next(iter(entries)),
)
def test_only_settings_and_safetensors_are_fetched(few, hub, entries):
    folder = tiny_network(hub.commit("someone/net", SECOND), 0, "Dinov2", VIT)
    expected = Network.suited_to(folder, few[0], "none").vector
    configure(folder, entries)
    (folder / "adapter_config.json").write_text('{"base_model_name_or_path": "other/base"}')
    pytest.importorskip("torch").save({}, folder / "adapter_model.bin")
    np.testing.assert_array_equal(Network.suited_to("someone/net", few[0], "none").vector, expected)
    files = "config.json", "model.safetensors", "preprocessor_config.json", "processor_config.json"
    assert {(name, file) for name, _, file in hub.asked} == {("someone/net", file) for file in files}


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ({"quantization_config": {"quant_method": "mxfp4"}}, "has quantization_config"),
        ({"backbone_config": {"backbone": "other/base"}}, "has backbone"),
        ({"architecture": "hf-hub:other/base"}, "has architecture"),
        ({"model_args": {"checkpoint_path": "weights.pt"}}, "has checkpoint_path"),
        ({"model_type": "bert"}, "not a network for pictures"),
        ({"depths": [2]}, "weights are missing"),
    ],
)
def test_a_network_that_asks_for_more_is_refused(few, hub, entries, cause):
    configure(tiny_network(hub.commit("someone/net", SECOND)), entries)
    with pytest.raises(ValueError, match=cause):
        fit("someone/net", few)
    assert {name for name, _, _ in hub.asked} == {"someone/net"}


HIERA = {"embed_dim": 4, "depths": [1] * 4, "num_heads": [1] * 4}
REGISTERS = VIT | {"image_size": 518, "patch_size": 14, "num_register_tokens": 4}


@pytest.mark.parametrize(
    ("kind", "settings", "side", "patches"),
    [
        ("Dinov2WithRegisters", REGISTERS, 112, 64),
        ("ViTMAE", VIT | {"image_size": 64}, 64, 16),
        ("Hiera", HIERA, 224, 48),
    ],
    ids=["registers", "masked", "Hiera"],
)
def test_other_architectures_fit_and_load(few, tmp_path, kind, settings, side, patches):
    folder = tiny_network(tmp_path / "net", 0, kind, settings, max_shard_size="20KB")
    save_model(model := fit(folder, (few[0][::3], few[1][::3])), tmp_path / "model.npz")
    network = network_of(load_model(tmp_path / "model.npz", folder))
    assert network.side == network_of(model).side == side

    import torch
    from transformers import AutoModel

    picture = np.random.default_rng(0).random((1, side, side, 3))
    pixels = torch.tensor((picture - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]).float()
    oracle = AutoModel.from_pretrained(folder, **({"mask_ratio": 0.0} if kind == "ViTMAE" else {}))
    tokens = oracle(pixels.permute(0, 3, 1, 2)).last_hidden_state[0].detach().numpy()
    expected = np.r_[tokens[0], tokens[-patches:].mean(axis=0)]
    np.testing.assert_allclose(network._embed(picture)[0], expected, atol=1e-5)


def test_a_network_that_cannot_serve_is_refused_at_fit(few, tmp_path):
    with pytest.raises(ValueError, match=r"fails on a colour picture of 224x224.*channel"):
        fit(tiny_network(tmp_path / "grey", settings=RESNET | {"num_channels": 1}), few)
    rng = np.random.default_rng(0)
    with (
        patch.object(Network, "_embed", lambda _, shown: rng.random((len(shown), 4))),
        pytest.raises(ValueError, match="same finite vector twice"),
    ):
        fit(tiny_network(tmp_path / "net"), few)


def test_an_old_torch_is_named(few, tmp_path):
    folder = tiny_network(tmp_path)
    with (
        patch("transformers.is_torch_available", lambda: False),
        pytest.raises(ImportError, match=r"torch \S+ is too old for transformers"),
    ):
        fit(folder, few)


def test_a_network_of_timm_has_its_own_colours_or_asks_for_timm(few, tmp_path):
    own = {"mean": [0.5] * 3, "std": [0.5] * 3, "input_size": [3, 160, 160]}
    config = {"architecture": "test_vit", "num_classes": 0, "pretrained_cfg": own}
    config["model_args"] = {"dynamic_img_size": False}
    (tiny_network(tmp_path) / "config.json").write_text(json.dumps(config))
    if not find_spec("timm"):
        with pytest.raises(ValueError, match="pip install timm"):
            fit(tmp_path, few)
        return
    import timm
    from safetensors.torch import save_file

    save_file(timm.create_model("test_vit", num_classes=0).state_dict(), tmp_path / "model.safetensors")
    network = network_of(fit(tmp_path, few))
    assert network.side == 160 and network.colours == (own["mean"], own["std"])


@pytest.mark.parametrize("flat", [False, True], ids=["pictures", "rows"])
def test_a_dask_array_gives_the_same_model(few, tmp_path, flat):
    folder, X = tiny_network(tmp_path), few[0].reshape(30, -1) if flat else few[0]
    lazy, options = da.from_array(X, chunks=8), {"views": "features + upright", "image_shape": (16, 16)}
    expected = fit(folder, (X, few[1]), **options).decision_function(X[::-1])
    found = fit(folder, (lazy, few[1]), **options).decision_function(lazy[::-1])
    np.testing.assert_allclose(np.asarray(found), expected, atol=1e-5)


def test_a_picture_is_embedded_once(few, tmp_path):
    folder, shown, embed = tiny_network(tmp_path, 2), [], Network._embed

    def counted(self, batch, *rest):
        shown.append(len(batch))
        return embed(self, batch, *rest)

    with patch.object(Network, "_embed", counted):
        suggest(few[0], 5, features=folder)
        SRMClassifier(features=folder, views="features").fit(*few).predict(few[0])
    assert sum(shown) == len(few[0]) + 8  # And four test pictures in each of two loads


def test_a_network_runs_no_deeper_than_its_views_need(few, tmp_path):
    folder = tiny_network(tmp_path, settings=RESNET | {"hidden_sizes": [8] * 4, "depths": [1] * 4})
    model = SRMClassifier(features=folder, views="early + middle").fit(*few)
    blocks, ran = fitted_of(model).preparation.embedding._loaded.blocks, []
    for number, block in enumerate(blocks, 1):
        block.register_forward_pre_hook(lambda *_, number=number: ran.append(number))
    assert model.score(0.99 * few[0], few[1]) > 0.9
    assert set(ran) == {1, 2}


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
    assert len(fitted_of(load_model(model)).preparation.embedding.revision) == 40
    answers = table(run(capsys, "predict", model, tmp_path / "test")[1])
    assert (
        np.mean([f"{os.sep}{guess}{os.sep}" in source for source, guess in answers.to_numpy()[:, :2]]) > 0.85
    )
    assert run(capsys, "evaluate", model, tmp_path / "test")[0] == 0
    assert len(table(run(capsys, "suggest", tmp_path / "test", "--count=3", "--model", model)[1])) == 3
