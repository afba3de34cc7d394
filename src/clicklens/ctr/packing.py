"""Dataclasses on disk without pickle: the structure as JSON, the arrays in an npz beside it.

A `@storable` class is stored under its tag, so it can be renamed or moved freely. The tags and the
names of the fields are part of the workspace format: a change needs an entry in upgrade/models.py.
"""

import dataclasses
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from scipy import sparse

from clicklens.atomic import to_json
from clicklens.errors import ClicklensError
from clicklens.upgrade.models import upgrade_object

T = TypeVar("T")

_ALIGNMENT = 64
_CLASSES: dict[str, Any] = {}
_TAGS: dict[type, str] = {}


def storable(tag: str) -> Callable[[type[T]], type[T]]:
    """Allow a dataclass in a file, under `tag`. `unpack` builds no other class."""

    def register(cls: type[T]) -> type[T]:
        if tag in _CLASSES:
            raise TypeError(f"{cls!r} cannot be stored as {tag!r}: {_CLASSES[tag]!r} is.")
        _CLASSES[tag], _TAGS[cls] = cls, tag
        return cls

    return register


def pack(value: Any, folder: Path, name: str) -> None:
    """Write NAME.json and NAME.npz."""
    arrays: dict[str, Any] = {}
    document = _flatten(value, arrays)
    (folder / f"{name}.json").write_text(to_json(document, indent=None), encoding="utf-8")
    np.savez(folder / f"{name}.npz", **arrays)


def unpack(locate: Callable[[str], Path], name: str) -> Any:
    """Read what `pack` wrote; `locate` gives a file's path, as `Artifact.file` does."""
    with np.load(locate(f"{name}.npz")) as arrays:
        return _rebuild(_read(locate(f"{name}.json")), arrays)


def pack_for_mapping(value: Any, folder: Path, name: str) -> None:
    """Write NAME.json and NAME.bin, where the arrays lie aligned and ready for use."""
    arrays: dict[str, Any] = {}
    structure, layout = _flatten(value, arrays), {}
    with (folder / f"{name}.bin").open("wb") as file:
        for key, array in arrays.items():
            file.write(bytes(_ALIGNMENT - file.tell() % _ALIGNMENT))
            layout[key] = {"offset": file.tell(), "dtype": array.dtype.str, "shape": array.shape}
            np.ascontiguousarray(array).tofile(file)
    document = {"structure": structure, "layout": layout}
    (folder / f"{name}.json").write_text(to_json(document, indent=None), encoding="utf-8")


def unpack_mapped(locate: Callable[[str], Path], name: str) -> Any:
    """Map what `pack_for_mapping` wrote into memory. Processes that do so share its pages."""
    document = _read(locate(f"{name}.json"))
    content = np.memmap(locate(f"{name}.bin"), mode="c")
    arrays = {key: np.ndarray(buffer=content, **at) for key, at in document["layout"].items()}
    return _rebuild(document["structure"], arrays)


def _read(path: Path) -> Any:
    return json.loads(path.read_bytes(), object_hook=upgrade_object)


def _flatten(value: Any, arrays: dict[str, Any]) -> Any:
    if isinstance(value, np.ndarray):
        key = str(len(arrays))
        arrays[key] = value
        return {"array": key}
    if sparse.issparse(value):
        parts = [value.data, value.indices, value.indptr]
        return {"sparse": _flatten(parts, arrays), "shape": value.shape}
    if isinstance(value, pa.Table):
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, value.schema) as stream:
            stream.write(value)
        return {"table": _flatten(np.frombuffer(sink.getvalue(), np.uint8), arrays)}
    if dataclasses.is_dataclass(value):
        names = [f.name for f in dataclasses.fields(value) if f.metadata.get("stored", True)]
        fields = {name: _flatten(getattr(value, name), arrays) for name in names}
        return {"class": _TAGS[type(value)], "fields": fields}
    if isinstance(value, list) and value and not isinstance(value[0], str):
        return {"list": [_flatten(item, arrays) for item in value]}
    return {"value": value}


def _rebuild(node: Any, arrays: Mapping[str, Any]) -> Any:
    match node:
        case {"array": key}:
            return arrays[key]
        case {"sparse": parts, "shape": shape}:
            return sparse.csr_array(tuple(_rebuild(parts, arrays)), shape=tuple(shape))
        case {"table": stream}:
            return pa.ipc.open_stream(pa.py_buffer(_rebuild(stream, arrays))).read_all()
        case {"class": name, "fields": fields} if name in _CLASSES:
            return _CLASSES[name](**{key: _rebuild(part, arrays) for key, part in fields.items()})
        case {"list": items}:
            return [_rebuild(item, arrays) for item in items]
        case {"value": value}:
            return value
    raise ClicklensError("This artifact was written by a newer clicklens. Please upgrade.")
