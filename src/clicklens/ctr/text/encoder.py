"""Sentence embeddings through ONNX Runtime: the `embeddings` extra.

A text's vector is pooled from its tokens' vectors, by their mean unless the model says otherwise,
and scaled to length 1. Only texts with the same number of tokens share a batch, so no time goes on
padding and no text affects another's vector.
"""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa

from clicklens.ctr.text.encoder_files import EncoderFiles, import_extra
from clicklens.ctr.text.vector_cache import VectorCache, Vectors
from clicklens.errors import ClicklensError
from clicklens.threads import cores

VERSION = 1  # of how a text becomes a vector
MAX_TOKENS = 128
TOKENS_PER_BATCH = 1024
TEXTS_PER_FILE = 8192  # a killed process loses at most this many vectors

_POOLED_OUTPUT = "sentence_embedding"  # of a network that does its own pooling
_POOLINGS: dict[str, Callable[[Vectors], Vectors]] = {
    "mean": lambda tokens: tokens.mean(axis=1),
    "mean_sqrt_len": lambda tokens: tokens.mean(axis=1),  # the same, once scaled to length 1
    "max": lambda tokens: tokens.max(axis=1),
    "cls": lambda tokens: tokens[:, 0],
    "lasttoken": lambda tokens: tokens[:, -1],
    _POOLED_OUTPUT: lambda vectors: vectors,
}


def embed(titles: Sequence[str | None], model: str, cache_folder: Path | None = None) -> Vectors:
    """One unit vector for each title; a missing title counts as an empty one.

    `model` is a name on the Hugging Face hub, or a folder with tokenizer.json and model.onnx.
    """
    encoder = load_encoder(model)
    cache = VectorCache(cache_folder / encoder.fingerprint) if cache_folder else None
    codes = pa.array(titles, pa.large_string()).fill_null("").dictionary_encode()
    texts = codes.dictionary
    vectors = np.empty((len(texts), encoder.dimensions), np.float32)

    is_missing = np.ones(len(texts), bool)
    for rows, known in cache.find(texts) if cache else ():
        vectors[rows], is_missing[rows] = known, False
    missing = np.flatnonzero(is_missing)
    for start in range(0, len(missing), TEXTS_PER_FILE):
        rows = missing[start : start + TEXTS_PER_FILE]
        for batch, encoded in encoder.encode(texts.take(rows).to_pylist()):
            vectors[rows[batch]] = encoded
        if cache:
            with suppress(OSError):  # scoring works on a read-only workspace too
                cache.add(texts.take(rows), vectors[rows])
    return np.asarray(vectors[codes.indices.to_numpy()])


class Encoder:
    """A tokeniser and a network."""

    def __init__(self, files: EncoderFiles) -> None:
        self._files = files
        tokenizers, runtime = import_extra("tokenizers"), import_extra("onnxruntime")
        runtime.disable_telemetry_events()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = cores()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            tokenizer = tokenizers.Tokenizer.from_file(files.tokenizer)
            tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(MAX_TOKENS)
            self._tokenizer = tokenizer.compile()
            self._session = runtime.InferenceSession(
                str(files.network), options, providers=["CPUExecutionProvider"]
            )
            self._pooling, self._output = self._choose_pooling()
            self.dimensions = int(self._pool([self._tokenizer.encode("job").ids]).shape[1])
        except Exception as error:  # neither library's errors have a narrower common base
            raise ClicklensError(
                f"{files.folder} is not a usable sentence encoder: {error}. "
                "Download it again, or name another embedding model."
            ) from error

    @cached_property
    def fingerprint(self) -> str:
        """Encoders with equal fingerprints give equal vectors, whatever their names."""
        digest = hashlib.sha256(str(VERSION).encode())
        if self._pooling != "mean":
            digest.update(self._pooling.encode())
        for path in (self._files.tokenizer, self._files.network, *self._files.weights()):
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

    def _choose_pooling(self) -> tuple[str, str]:
        """The pooling, and the name of the network's output that it applies to."""
        outputs = [node.name for node in self._session.get_outputs()]
        steps = self._files.pooling()
        can_pool = outputs[0] != _POOLED_OUTPUT and len(steps) == 1 and steps[0] in _POOLINGS
        if can_pool:
            return steps[0], outputs[0]
        if _POOLED_OUTPUT in outputs:
            return _POOLED_OUTPUT, _POOLED_OUTPUT
        if steps:
            raise ValueError(f"its pooling ({', '.join(steps)}) is not mean, max, cls or lasttoken")
        return "mean", outputs[0]

    def _pool(self, tokens: list[list[int]]) -> Vectors:
        ids = np.array(tokens, np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        wanted = {node.name: inputs[node.name] for node in self._session.get_inputs()}
        [output] = self._session.run([self._output], wanted)
        if output.ndim != (2 if self._pooling == _POOLED_OUTPUT else 3):
            raise ValueError(f"its output {self._output} is not a vector for each token")
        vectors = _POOLINGS[self._pooling](output)
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), np.float32)


def load_encoder(model: str) -> Encoder:
    """The encoder in the folder `model`, or else the one of that name on the hub."""
    files = EncoderFiles.find(model)
    return _open(files, files.modified())


@lru_cache(maxsize=1)
def _open(files: EncoderFiles, modified: tuple[int, ...]) -> Encoder:
    """Keep the encoder in memory for as long as its files stay the same."""
    return Encoder(files)
