"""Kinds of model, each as a network of one step: it looks its tokens up in a table."""

import json

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from clicklens.context import Context
from clicklens.ctr.text.encoder import embed, load_encoder
from clicklens.errors import ClicklensError
from clicklens.settings.overrides import Overrides
from clicklens.store.workspace import Workspace

pytest.importorskip("onnxruntime")

WORDS = ["job", "night", "truck", "driver"]
TABLE = np.random.default_rng(0).normal(size=(len(WORDS), 6)).astype(np.float32)
TITLE, TOKENS = "night truck driver", TABLE[1:]
TOKENIZER = {
    "version": "1.0",
    "added_tokens": [],
    "pre_tokenizer": {"type": "Whitespace"},
    "model": {
        "type": "WordLevel",
        "vocab": {w: n for n, w in enumerate(WORDS)},
        "unk_token": "job",
    },
}


def write_model(folder, table=TABLE, outputs=("tokens",), outside=False, **documents):
    """Any output but "tokens" is the tokens' minimum."""
    (folder / "1_Pooling").mkdir(parents=True, exist_ok=True)
    names = {"pooling": "1_Pooling/config.json", "modules": "modules.json"}
    for name, document in documents.items():
        (folder / names[name]).write_text(json.dumps(document))
    (folder / "tokenizer.json").write_text(json.dumps(TOKENIZER))
    nodes = [helper.make_node("Gather", ["table", "input_ids"], ["tokens"])]
    for name in set(outputs) - {"tokens"}:
        nodes.append(helper.make_node("ReduceMin", ["tokens"], [name], axes=[1], keepdims=0))
    graph = helper.make_graph(
        nodes,
        "lookup",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["texts", "tokens"])],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
        [numpy_helper.from_array(table, "table")],
    )
    network = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    (folder / "model.onnx_data").unlink(missing_ok=True)
    apart = {"location": "model.onnx_data", "size_threshold": 0}
    onnx.save(network, folder / "model.onnx", save_as_external_data=outside, **apart)
    return str(folder)


def assert_along(vectors, expected):
    np.testing.assert_allclose(vectors[0], expected / np.linalg.norm(expected), atol=1e-6)


DENSE = [{"type": f"sentence_transformers.models.{kind}"} for kind in ("Pooling", "Dense")]
MEAN = {"pooling_mode_mean_tokens": True, "pooling_mode_cls_token": False, "include_prompt": True}
BOTH = ("tokens", "sentence_embedding")


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ({}, TOKENS.mean(axis=0)),
        ({"pooling": MEAN}, TOKENS.mean(axis=0)),
        ({"pooling": {"pooling_mode_cls_token": True}}, TOKENS[0]),
        ({"pooling": {"pooling_mode": "cls"}}, TOKENS[0]),
        ({"pooling": {"pooling_mode_max_tokens": True}}, TOKENS.max(axis=0)),
        ({"pooling": {"pooling_mode_lasttoken": True}}, TOKENS[-1]),
        ({"outputs": BOTH}, TOKENS.min(axis=0)),
        ({"outputs": BOTH[1:], "pooling": MEAN}, TOKENS.min(axis=0)),
        ({"outputs": BOTH, "pooling": MEAN, "modules": DENSE}, TOKENS.min(axis=0)),
    ],
)
def test_tokens_are_pooled_as_the_model_says(tmp_path, kind, expected):
    assert_along(embed([TITLE], write_model(tmp_path, **kind)), expected)


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        ({"pooling": {"pooling_mode_weightedmean_tokens": True}}, "weightedmean"),
        ({"pooling": MEAN | {"pooling_mode_cls_token": True}}, "mean, cls"),
        ({"pooling": MEAN, "modules": DENSE}, "Dense"),
        ({"outputs": ["logits"]}, "logits is not a vector for each token"),
    ],
)
def test_other_models_are_refused(tmp_path, kind, cause):
    with pytest.raises(ClicklensError, match=cause):
        embed([TITLE], write_model(tmp_path, **kind))


def test_another_pooling_is_another_encoder(tmp_path):
    mean, cls = tmp_path / "mean", tmp_path / "cls"
    encoders = [write_model(mean), write_model(cls, pooling={"pooling_mode": "cls"})]

    assert len({load_encoder(folder).fingerprint for folder in encoders}) == 2


def test_new_outside_weights_do_not_get_the_old_vectors(tmp_path):
    folder, cache = tmp_path / "model", tmp_path / "cache"
    assert_along(embed([TITLE], write_model(folder, outside=True), cache), TOKENS.mean(axis=0))
    network = (folder / "model.onnx").read_bytes()

    write_model(folder, -TABLE, outside=True)

    assert (folder / "model.onnx").read_bytes() == network
    assert_along(embed([TITLE], str(folder), cache), -TOKENS.mean(axis=0))
    (folder / "model.onnx_data").unlink()
    with pytest.raises(ClicklensError, match=r"model\.onnx_data"):
        embed([TITLE], str(folder))


def test_outside_weights_load_through_links_as_in_the_hubs_cache(tmp_path):
    write_model(tmp_path / "made", outside=True)
    (tmp_path / "blobs").mkdir()
    (tmp_path / "snapshot" / "onnx").mkdir(parents=True)
    for number, name in enumerate(["tokenizer.json", "onnx/model.onnx", "onnx/model.onnx_data"]):
        blob = (tmp_path / "made" / name.removeprefix("onnx/")).rename(tmp_path / f"blobs/{number}")
        (tmp_path / "snapshot" / name).symlink_to(blob)

    assert_along(embed([TITLE], str(tmp_path / "snapshot")), TOKENS.mean(axis=0))


@pytest.mark.parametrize("beside", ["workspace", "settings", "here"])
def test_a_relative_folder_loads_from_any_directory(tmp_path, monkeypatch, beside):
    for name in ("workspace", "settings", "here", "elsewhere"):
        (tmp_path / name).mkdir()
    write_model(tmp_path / beside / "models" / "tiny")
    config = tmp_path / "settings" / "board.yaml"
    config.write_text("features: {embeddings: {enabled: true, model: models/tiny}}")
    monkeypatch.chdir(tmp_path / "here")
    settings = Context.load(Workspace(tmp_path / "workspace"), Overrides(config=config)).settings

    monkeypatch.chdir(tmp_path / "elsewhere")

    assert_along(embed([TITLE], settings.features.embeddings.model), TOKENS.mean(axis=0))
