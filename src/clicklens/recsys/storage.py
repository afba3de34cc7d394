"""A fitted model as one file of arrays. Nothing is pickled."""

from collections.abc import Iterator, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse

from clicklens.documents import StoredFiles
from clicklens.recsys.models import MODELS
from clicklens.recsys.models.base import Recommender

FILE = "model.npz"
_SPARSE_PARTS = ("data", "indices", "indptr", "shape")


def save_model(model: Recommender, folder: Path) -> None:
    np.savez(folder / FILE, **dict(_flatten(model, "")))


def load_model(name: str, stored: StoredFiles) -> Recommender:
    with np.load(stored.file(FILE)) as arrays:
        return _rebuild(MODELS[name], "", arrays)


def _flatten(model: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    """A part that is itself a model is stored under its field, as in `ease.weights`."""
    for field in fields(model):
        key, value = prefix + field.name, getattr(model, field.name)
        if isinstance(value, Recommender):
            yield f"{key}.model", next(name for name in MODELS if MODELS[name] is type(value))
            yield from _flatten(value, f"{key}.")
        elif scipy.sparse.issparse(value):
            yield from ((f"{key}.{part}", getattr(value, part)) for part in _SPARSE_PARTS)
        elif value is not None:
            yield key, value


def _rebuild(kind: Any, prefix: str, arrays: Mapping[str, Any]) -> Recommender:
    def value_of(key: str) -> Any:
        if f"{key}.model" in arrays:
            return _rebuild(MODELS[str(arrays[f"{key}.model"])], f"{key}.", arrays)
        if f"{key}.indptr" in arrays:
            *cells, shape = (arrays[f"{key}.{part}"] for part in _SPARSE_PARTS)
            return scipy.sparse.csr_matrix(tuple(cells), tuple(shape))
        return arrays.get(key)

    model: Recommender = kind(*(value_of(prefix + field.name) for field in fields(kind)))
    return model
