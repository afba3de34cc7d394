"""Tokenised texts, kept so that each text is tokenised once.

Every run adds one `tokens` artifact, holding the texts that no earlier one holds. These are a
cache: no version depends on them, and one that is pruned or damaged is simply made again.
"""

import hashlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from duckdb import DuckDBPyConnection

from clicklens.ctr.arrays import BLOCK_ROWS, Ints
from clicklens.ctr.data.jobs import Texts
from clicklens.ctr.packing import pack, unpack
from clicklens.ctr.text import tokeniser
from clicklens.progress import Progress
from clicklens.sql import query
from clicklens.store.artifacts import Artifact, ArtifactStore, DamagedArtifactError, Recipe
from clicklens.threads import cores

_KIND = "tokens"


def tokenised_texts(
    store: ArtifactStore, window: DuckDBPyConnection, text_ids: pa.ChunkedArray, progress: Progress
) -> Texts:
    """A row for each of `text_ids`, which `window_texts` holds. A null id has no text."""
    has_text = text_ids.is_valid().to_numpy()
    wanted = text_ids.drop_null().to_numpy()
    missing, parts = np.sort(pc.unique(wanted)), []
    for batch in store.of_kind(_KIND):
        if len(missing) and (found := _read(store, batch, missing)):
            parts.append(found)
            missing = np.delete(missing, np.searchsorted(missing, found[0]))
    if len(missing):
        parts.append(_tokenise_and_store(store, window, missing, progress))
    ids = np.concatenate([wanted[:0], *(part_ids for part_ids, _ in parts)])
    blank = [] if len(ids) and has_text.all() else [Texts.empty()]
    texts = Texts.concatenate([*(part for _, part in parts), *blank])
    parts.clear()
    order, rows = np.argsort(ids), np.full(len(text_ids), len(ids))
    rows[has_text] = order[np.searchsorted(ids[order], wanted)]
    return texts.take(rows)


def _read(store: ArtifactStore, batch: Artifact, wanted: Ints) -> tuple[Ints, Texts] | None:
    """The batch's texts among the sorted ids `wanted`."""
    try:
        if batch.manifest["code_version"] != tokeniser.VERSION:
            return None
        with np.load(batch.file("ids.npz")) as arrays:
            ids = arrays["ids"]
        rows = np.flatnonzero(wanted[np.searchsorted(wanted, ids).clip(max=len(wanted) - 1)] == ids)
        if not len(rows):
            return None
        texts: Texts = unpack(batch.file, "texts")
    except DamagedArtifactError:
        return None
    store.touch(batch)
    return ids[rows], texts if len(rows) == len(ids) else texts.take(rows)


def _tokenise_and_store(
    store: ArtifactStore, window: DuckDBPyConnection, wanted: Ints, progress: Progress
) -> tuple[Ints, Texts]:
    window.register("wanted_texts", pa.table({"text_id": wanted}))
    id_parts = []

    def batches() -> Iterator[pa.Table]:
        for rows in window.sql(query("ctr/wanted_texts")).to_arrow_reader(BLOCK_ROWS * cores()):
            id_parts.append(rows["text_id"].to_numpy().copy())
            yield pa.table(rows)
            progress(sum(map(len, id_parts)), len(wanted))

    texts, ids = Texts.of_batches(batches()), np.concatenate(id_parts)

    def write(folder: Path) -> None:
        np.savez(folder / "ids.npz", ids=ids)
        pack(texts, folder, "texts")

    name = hashlib.sha256(wanted.tobytes()).hexdigest()
    store.produce(Recipe(_KIND, tokeniser.VERSION, {"texts": name}), write)
    return ids, texts
