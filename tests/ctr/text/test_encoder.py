import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

from clicklens.ctr.text import encoder
from clicklens.ctr.text.encoder import Encoder, embed, load_encoder
from clicklens.errors import ClicklensError

MODEL = "Xenova/all-MiniLM-L6-v2"
TITLES = ["Truck driver", "Lorry driver", "Registered nurse", "Senior C++ developer (remote)"]


@pytest.fixture(scope="module")
def model_folder():
    pytest.importorskip("onnxruntime")
    hub = pytest.importorskip("huggingface_hub")
    try:
        load_encoder(MODEL)
    except ClicklensError as error:
        if "could not be downloaded" not in str(error):
            raise
        pytest.skip(str(error))
    return Path(hub.try_to_load_from_cache(MODEL, "tokenizer.json")).parent


def count_encoded(titles, cache, model=MODEL):
    """The vectors, and how many texts had to go through the network."""
    with patch.object(Encoder, "encode", autospec=True, side_effect=Encoder.encode) as encode:
        vectors = embed(titles, model, cache)
    return vectors, sum(len(call.args[1]) for call in encode.call_args_list)


def test_vectors_are_the_masked_mean_of_a_padded_batch(model_folder):
    from onnxruntime import InferenceSession
    from tokenizers import Tokenizer

    padded = Tokenizer.from_file(model_folder / "tokenizer.json").compile().encode_batch(TITLES)
    ids, mask = np.array([e.ids for e in padded]), np.array([e.attention_mask for e in padded])
    network = InferenceSession(model_folder / "onnx/model.onnx", providers=["CPUExecutionProvider"])
    inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
    sums = (network.run(None, inputs)[0] * mask[..., None]).sum(axis=1)

    vectors = embed(TITLES, MODEL)
    assert vectors.dtype == np.float32
    np.testing.assert_allclose(vectors, sums / np.linalg.norm(sums, axis=1)[:, None], atol=1e-5)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.2


def test_a_vector_does_not_depend_on_its_batch(model_folder):
    crowd = TITLES + [f"Driver {number}" for number in range(100)]
    alone = np.vstack([embed([title], MODEL) for title in TITLES])
    np.testing.assert_array_equal(embed(crowd, MODEL)[: len(TITLES)], alone)


def test_awkward_titles(model_folder, tmp_path):
    vectors = embed([None, "", "看護師", "word " * 2000], MODEL, tmp_path)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-6)
    np.testing.assert_array_equal(vectors[0], vectors[1])
    assert embed([], MODEL, tmp_path).shape == (0, 384)


def test_each_text_is_encoded_once_whatever_the_model_is_called(model_folder, tmp_path):
    assert count_encoded(TITLES[:2] * 3, tmp_path)[1] == 2
    vectors, encoded = count_encoded(TITLES[::-1], tmp_path, str(model_folder))
    assert encoded == 2
    np.testing.assert_array_equal(vectors, embed(TITLES[::-1], MODEL))


def test_another_model_does_not_read_this_one_s_vectors(model_folder, tmp_path):
    embed(TITLES, MODEL, tmp_path / "cache")
    (tmp_path / "model.onnx").symlink_to(model_folder / "onnx/model.onnx")
    tokenizer = (model_folder / "tokenizer.json").read_text("utf-8")
    cased = tokenizer.replace('"lowercase": true', '"lowercase": false')
    (tmp_path / "tokenizer.json").write_text(cased, "utf-8")
    assert count_encoded(TITLES, tmp_path / "cache", str(tmp_path))[1] == len(TITLES)


def test_an_interrupted_run_keeps_what_it_finished(model_folder, tmp_path, monkeypatch):
    def interrupt(self, texts, encode=Encoder.encode):
        if TITLES[2] in texts:
            raise KeyboardInterrupt
        return encode(self, texts)

    monkeypatch.setattr(encoder, "TEXTS_PER_FILE", 2)
    with patch.object(Encoder, "encode", interrupt), pytest.raises(KeyboardInterrupt):
        embed(TITLES, MODEL, tmp_path)
    assert count_encoded(TITLES, tmp_path)[1] == 2


@pytest.mark.parametrize(
    "damage", [lambda data: data[:500], lambda data: data[:3000] + b"\0" * 64 + data[3064:]]
)
def test_a_damaged_file_is_made_up_for(model_folder, tmp_path, damage):
    expected = embed(TITLES, MODEL, tmp_path)
    (path,) = tmp_path.rglob("*.parquet")
    path.write_bytes(damage(path.read_bytes()))
    np.testing.assert_array_equal(embed(TITLES, MODEL, tmp_path), expected)


def test_writers_may_share_a_cache(model_folder, tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda skip: embed(TITLES[skip:], MODEL, tmp_path), range(4)))
    vectors, encoded = count_encoded(TITLES, tmp_path)
    assert encoded == 0
    np.testing.assert_array_equal(vectors, embed(TITLES, MODEL))


def test_a_missing_or_broken_model_is_explained(tmp_path):
    pytest.importorskip("onnxruntime")
    with pytest.raises(ClicklensError, match="is not a folder"):
        embed(TITLES, str(tmp_path / "absent"))
    with pytest.raises(ClicklensError, match=r"has no tokenizer\.json"):
        embed(TITLES, str(tmp_path))
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).write_text("{}")
    with pytest.raises(ClicklensError, match="not a usable sentence encoder"):
        embed(TITLES, str(tmp_path))


def test_a_missing_extra_is_explained(monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(ClicklensError, match=r"pip install 'clicklens\[embeddings\]'"):
        embed(TITLES, MODEL)
