"""Values such as an employer or a query as 64-bit keys, which NumPy can look up in bulk.

A key is odd, and 0 stands for no value. So the product of two keys is a key for the pair of
values, and is 0 if either is missing.
"""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from clicklens.ctr.arrays import Floats, Ints, Mask
from clicklens.ctr.text.words import Keys, fingerprints

_FEW, _SHORT = 8, 100


class Groups(NamedTuple):
    """Rows with equal keys: the number of each row's group, and a row of each group."""

    codes: Ints
    examples: Ints

    @classmethod
    def of(cls, keys: Keys | Ints | Floats) -> "Groups":
        encoded = pa.array(keys).dictionary_encode()  # by hashing, where `np.unique` would sort
        codes, examples = encoded.indices.to_numpy(), np.empty(len(encoded.dictionary), int)
        examples[codes] = np.arange(len(codes))
        return cls(codes, examples)


def keys_of(kind: str, values: Sequence[str]) -> Keys:
    """0 for an empty text. Equal values of two kinds get different keys."""
    is_short = len(values) <= _FEW and sum(map(len, values)) <= _SHORT
    return _recent_keys(kind, tuple(values)).copy() if is_short else _keys(kind, values)


def _keys(kind: str, values: Sequence[str]) -> Keys:
    keys = fingerprints([f"{kind}: {value}" for value in values]) | np.uint64(1)
    if "" in values:
        keys[[not value for value in values]] = 0
    return keys


_recent_keys = lru_cache(maxsize=2**12)(_keys)  # the day, the device and so on of each search


@cache
def level_keys(kind: str, levels: int) -> Keys:
    """A key for each whole number below `levels`, and then 0, for the level -1."""
    return keys_of(kind, [*map(str, range(levels)), ""])


def odd(hashes: Keys) -> Keys:
    keys: Keys = hashes | (hashes > 0)
    return keys


def find(known: Keys, keys: Keys) -> tuple[Ints, Mask]:
    """Where each key is among the sorted, non-empty `known`, and whether it is there at all."""
    places = known[:-1].searchsorted(keys)
    return places, known[places] == keys
