"""The vectors that an encoder has computed, by text.

The cache is a folder of immutable Parquet files for each model, named by the model's bytes. A
writer only ever adds a whole file, so any number may work at once, or be killed, without a lock.
"""

import os
import uuid
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from clicklens.atomic import replacing

Vectors = NDArray[np.float32]


class VectorCache:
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
                    os.utime(path)  # a file that is in use is not pruned
            except (OSError, pa.ArrowInvalid):
                continue  # damaged or just deleted: its texts are encoded again

    def add(self, texts: pa.Array, vectors: Vectors) -> None:
        column = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
        with replacing(self._folder / f"{uuid.uuid4().hex}.parquet") as draft:
            table = pa.table({"text": texts, "vector": column})
            pq.write_table(table, draft, use_dictionary=False, write_page_checksum=True)
