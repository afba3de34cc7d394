"""Sentence embeddings through ONNX Runtime: the `embeddings` extra.

A text's vector is the mean of its tokens' vectors, scaled to length 1. Only texts with the same
number of tokens share a batch, so no time goes on padding and no text affects another's vector.

The cache is a folder of immutable Parquet files for each model, named by the model's bytes. A
writer only ever adds a whole file, so any number may work at once, or be killed, without a lock.
"""

import hashlib
import os
import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from importlib import import_module
from pathlib import Path
from types import ModuleType

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from clicklens.atomic import replacing
from clicklens.errors import ClicklensError
from clicklens.progress import Progress, no_progress
from clicklens.threads import cores

Vectors = NDArray[np.float32]

VERSION = 1  # of how a text becomes a vector
MAX_TOKENS = 128
TOKENS_PER_BATCH = 1024
TEXTS_PER_FILE = 8192  # a killed process loses at most this many vectors


def embed(
    titles: Sequence[str | None],
    model: str,
    cache_folder: Path | None = None,
    progress: Progress = no_progress,
) -> Vectors:
    """One unit vector for each title; a missing title counts as an empty one.

    `model` is a name on the Hugging Face hub, or a folder with tokenizer.json and model.onnx.
    """
    encoder = load_encoder(model)
    cache = _Cache(cache_folder / encoder.fingerprint) if cache_folder else None
    codes = pa.array(titles, pa.large_string()).fill_null("").dictionary_encode()
    texts = codes.dictionary
    vectors = np.empty((len(texts), encoder.dimensions), np.float32)

    is_missing = np.ones(len(texts), bool)
    for rows, known in cache.find(texts) if cache else ():
        vectors[rows], is_missing[rows] = known, False
    missing = np.flatnonzero(is_missing)
    for start in range(0, len(missing), TEXTS_PER_FILE):
        rows = missing[start : start + TEXTS_PER_FILE]
        done = start
        for batch, encoded in encoder.encode(texts.take(rows).to_pylist()):
            vectors[rows[batch]] = encoded
            done += len(batch)
            progress(done, len(missing))
        if cache:
            with suppress(OSError):  # scoring works on a read-only workspace too
                cache.add(texts.take(rows), vectors[rows])
    return np.asarray(vectors[codes.indices.to_numpy()])


class Encoder:
    """A tokeniser and a network."""

    def __init__(self, tokenizer_file: Path, network_file: Path) -> None:
        self._files = tokenizer_file, network_file
        tokenizers, runtime = _import_extra("tokenizers"), _import_extra("onnxruntime")
        runtime.disable_telemetry_events()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = cores()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            tokenizer = tokenizers.Tokenizer.from_file(tokenizer_file)
            tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(MAX_TOKENS)
            self._tokenizer = tokenizer.compile()
            self._session = runtime.InferenceSession(
                str(network_file), options, providers=["CPUExecutionProvider"]
            )
            self.dimensions = int(self._pool([self._tokenizer.encode("job").ids]).shape[1])
        except Exception as error:  # neither library's errors have a narrower common base
            raise ClicklensError(
                f"{tokenizer_file.parent} is not a usable sentence encoder: {error}. "
                "Download it again, or name another embedding model."
            ) from error

    @cached_property
    def fingerprint(self) -> str:
        """Encoders with equal fingerprints give equal vectors, whatever their names."""
        digest = hashlib.sha256(str(VERSION).encode())
        for path in self._files:
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()[:16]

    def encode(self, texts: list[str]) -> Iterator[tuple[list[int], Vectors]]:
        """For each batch, yield its texts' indices in `texts` and their vectors."""
        tokens = [encoding.ids for encoding in self._tokenizer.encode_batch(texts)]
        by_length = defaultdict(list)
        for row, ids in enumerate(tokens):
            by_length[len(ids)].append(row)
        for length, rows in by_length.items():
            size = TOKENS_PER_BATCH // max(length, 1)
            for start in range(0, len(rows), size):
                batch = rows[start : start + size]
                yield batch, self._pool([tokens[row] for row in batch])

    def _pool(self, tokens: list[list[int]]) -> Vectors:
        ids = np.array(tokens, np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        wanted = {node.name: inputs[node.name] for node in self._session.get_inputs()}
        means = self._session.run(None, wanted)[0].mean(axis=1)
        return np.asarray(means / np.linalg.norm(means, axis=1, keepdims=True), np.float32)


def load_encoder(model: str) -> Encoder:
    """The encoder in the folder `model`, or else the one of that name on the hub."""
    folder = Path(model).expanduser()
    if folder.is_dir():
        paths = _find(folder, "tokenizer.json"), _find(folder, "model.onnx")
    else:
        paths = _download(model, "tokenizer.json"), _download(model, "onnx/model.onnx")
    return _open(*paths, tuple(path.stat().st_mtime_ns for path in paths))


@lru_cache(maxsize=1)
def _open(tokenizer_file: Path, network_file: Path, modified: tuple[int, ...]) -> Encoder:
    """Keep the encoder in memory for as long as its files stay the same."""
    return Encoder(tokenizer_file, network_file)


def _find(folder: Path, name: str) -> Path:
    for path in (folder / name, folder / "onnx" / name):
        if path.is_file():
            return path
    raise ClicklensError(
        f"The embedding model's folder {folder} has no {name}. "
        "It needs tokenizer.json, and model.onnx or onnx/model.onnx."
    )


def _download(model: str, name: str) -> Path:
    """A file already downloaded is used as it is: no network, and no silent change of model."""
    hub = _import_extra("huggingface_hub")
    try:
        known = hub.try_to_load_from_cache(model, name)
        return Path(known if isinstance(known, str) else hub.hf_hub_download(model, name))
    except Exception as error:  # a bad name, a refusal, or any fault of the HTTP client
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise ClicklensError(
            f"The embedding model {model!r} is not a folder, and its {name} could not be "
            f"downloaded: {cause}. Check the name and the network, or name a folder that holds "
            "tokenizer.json and model.onnx."
        ) from error


def _import_extra(name: str) -> ModuleType:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        return import_module(name)
    except ImportError as error:
        raise ClicklensError(
            f"Title embeddings need {name}, which is not installed. "
            "Run: pip install 'clicklens[embeddings]'"
        ) from error


class _Cache:
    """One model's vectors, by text."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def find(self, texts: pa.Array) -> Iterator[tuple[NDArray[np.int64], Vectors]]:
        """For each cache file, yield the indices of the `texts` that it holds and their vectors."""
        places = {text: row for row, text in enumerate(texts.to_pylist())}
        for path in sorted(self._folder.glob("*.parquet")):
            try:
                file = pq.ParquetFile(path, page_checksum_verification=True)
                held = file.read(["text"])["text"].to_pylist()
                rows = np.array([places.get(text, -1) for text in held])
                if (is_wanted := rows >= 0).any():
                    values = pc.list_flatten(file.read(["vector"])["vector"]).to_numpy()
                    yield rows[is_wanted], values.reshape(len(rows), -1)[is_wanted]
            except (OSError, pa.ArrowInvalid):
                continue  # damaged or just deleted: its texts are encoded again

    def add(self, texts: pa.Array, vectors: Vectors) -> None:
        column = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
        with replacing(self._folder / f"{uuid.uuid4().hex}.parquet") as draft:
            table = pa.table({"text": texts, "vector": column})
            pq.write_table(table, draft, use_dictionary=False, write_page_checksum=True)
