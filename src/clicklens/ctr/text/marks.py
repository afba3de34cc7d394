"""Counts of what gives a text its look: letters, capitals, digits and punctuation."""

import sys
import unicodedata
from collections.abc import Sequence

import numpy as np

from clicklens.ctr.arrays import Ints
from clicklens.ctr.text.words import code_points
from clicklens.threads import lazy_kernel

MARKS = (
    "letters",
    "capitals",
    "digits",
    "exclamation marks",
    "question marks",
    "other punctuation",
    "words in capitals",
    "capitalised words",
)
_WIDTH, _IN_CAPITALS, _CAPITALISED = len(MARKS), 6, 7

# A character's kind has a bit for each of the first six marks, and three more.
_CAPITAL, _SMALL, _SPACE, _LOOKED_UP = 1 << 1, 1 << 6, 1 << 7, 1 << 8
_KINDS = np.zeros(sys.maxunicode + 1, np.uint16)  # filled in as characters are met


def count_marks(texts: Sequence[str]) -> Ints:
    """Texts x `MARKS`."""
    offsets, codes = code_points(texts)
    if not (kinds := _KINDS.take(codes)).all():
        for code in np.unique(codes[kinds == 0]):
            _KINDS[code] = _kind(chr(code))
        kinds = _KINDS.take(codes)
    return _counted(offsets, kinds)


def _kind(one: str) -> int:
    category = unicodedata.category(one)
    is_other = category[0] in "PS" and one not in "!?"
    marks = one.isalpha(), one.isupper(), one.isdigit(), one == "!", one == "?", is_other
    kind = sum(is_mark << bit for bit, is_mark in enumerate(marks))
    is_small = one.islower() or category == "Lt"  # as in ǅ, which holds a small letter
    return kind | _SMALL * is_small | _SPACE * one.isspace() | _LOOKED_UP


@lazy_kernel
def _counted(offsets: Ints, kinds: Ints) -> Ints:
    counts = np.zeros((len(offsets) - 1, _WIDTH), np.uint64)
    for row in range(len(counts)):
        length, cases = 0, 0  # of the word so far
        for at in range(offsets[row], offsets[row + 1] + 1):
            kind = kinds[at] if at < offsets[row + 1] else _SPACE
            for mark in range(_IN_CAPITALS):
                counts[row, mark] += np.uint64(kind >> mark & 1)
            if kind & _SPACE:
                counts[row, _IN_CAPITALS] += np.uint64(length > 1 and cases == _CAPITAL)
                length, cases = 0, 0
            else:
                counts[row, _CAPITALISED] += np.uint64(length == 0 and kind & _CAPITAL > 0)
                length, cases = length + 1, cases | kind & (_CAPITAL | _SMALL)
    return counts
