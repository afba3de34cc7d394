"""From raw text to words and appearance counts.

Arrow cuts a whole column at white space and numbers the distinct pieces. Python then reads each
distinct piece once, so the rules can be rich while sixty million words take seconds.
"""

import html
import re
import struct
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clicklens.ctr.arrays import Ints, blocks, in_threads
from clicklens.ctr.packing import storable
from clicklens.ctr.text.words import Text, Vocabulary

VERSION = 1
"""Stored in every model: a model scores only with the tokeniser that it was trained with."""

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
_COUNTS = struct.Struct(f"{len(MARKS)}f")

_UNSPACED = "\u0e00-\u0eff\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff"  # Thai, Lao, kana, ideographs
_COMBINING = "\u0300-\u036f\u0900-\u0963\u0980-\u0dff"  # accents, and Indic scripts
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[{_COMBINING}])"
_WORD = re.compile(rf"([{_UNSPACED}]+)|\.net\b|{_LETTER}+(?:'{_LETTER}+)*(?:\+\+|#)?")
# Without those scripts, combining marks and underscores, a far simpler pattern finds the same.
_RARE = re.compile(rf"[{_UNSPACED}{_COMBINING}_]")
_PLAIN_WORD = re.compile(r"\.net\b|\w+(?:'\w+)*(?:\+\+|#)?")
_MARKUP = (
    r"(?is)<(script|style)\b.*?</(script|style)>|<!--.*?-->|</?[a-z][^<>]*>|&lt;/?[a-z][^&]*&gt;"
)

Reading = tuple[tuple[str, ...], bytes]
"""A piece's words, and its counts of `MARKS` as `_COUNTS` packs them."""


@storable("text_field", alias="Field")
@dataclass(frozen=True)
class Field:
    """A title or a description for each of many jobs: its words, and its counts of `MARKS`."""

    text: Text
    distinct_words: Ints
    marks: Ints

    @classmethod
    def concatenate(cls, parts: Sequence["Field"]) -> "Field":
        text = Text.concatenate([part.text for part in parts])
        distinct = np.concatenate([part.distinct_words for part in parts])
        return cls(text, distinct, np.concatenate([part.marks for part in parts]))

    def take(self, rows: Ints | slice) -> "Field":
        return Field(self.text.take(rows), self.distinct_words[rows], self.marks[rows])


def words(text: str) -> list[str]:
    """Lower-case words. `C++`, `C#` and `.NET` stay whole; unspaced scripts give letter pairs."""
    folded = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    if not _RARE.search(folded):
        return _PLAIN_WORD.findall(folded)
    found: list[str] = []
    for match in _WORD.finditer(folded):
        run = match[1] or ""
        found += [run[at : at + 2] for at in range(len(run) - 1)] if len(run) > 1 else [match[0]]
    return found


def cut(column: pa.ChunkedArray, *, has_markup: bool = False) -> Text:
    """The pieces between white space, as written. A null is an empty text."""
    is_ready = column.num_chunks == 1 and column.type == pa.string() and not column.null_count
    texts = (
        column.chunk(0)
        if is_ready
        else column.cast(pa.large_string()).combine_chunks().fill_null("")
    )
    if has_markup and _may_hold_markup(texts):
        texts = pc.replace_substring_regex(texts, _MARKUP, " ")
    # Other kinds of white space stay inside a piece, where `words` splits at them.
    split = pc.ascii_split_whitespace(texts)
    encoded = split.flatten().dictionary_encode()
    pieces = Vocabulary(encoded.dictionary.to_pylist())
    return Text(pieces, split.offsets.to_numpy(), encoded.indices.to_numpy())


def read(pieces: Text) -> Field:
    """Turn the pieces that `cut` gave into words and counts."""
    readings = list(map(_READINGS.__getitem__, pieces.vocabulary.words))
    spelling = Text.of(list(map(itemgetter(0), readings)))
    marks = np.frombuffer(b"".join(map(itemgetter(1), readings)), (np.float32, len(MARKS)))

    def read_block(rows: slice) -> tuple[Text, Ints, Ints]:
        block = pieces.take(rows)
        text, counts = block.substitute(spelling), block.total(marks)
        distinct = np.bincount(text.entries().rows, minlength=len(text)).astype(np.int32)
        return text, distinct, np.minimum(counts, 2**16 - 1).astype(np.uint16)

    texts, distinct, counts = zip(*in_threads(read_block, blocks(len(pieces))), strict=True)
    return Field(Text.concatenate(texts), np.concatenate(distinct), np.concatenate(counts))


def _may_hold_markup(texts: pa.Array) -> bool:
    """Look for a tag's first byte, which is a hundred times faster than matching `_MARKUP`."""
    held = pa.concat_arrays([texts]).buffers()[2]
    return held is not None and any(map(held.to_pybytes().__contains__, (b"<", b"&lt;")))


def _read(piece: str) -> Reading:
    if piece.isalpha():  # most pieces are one plain word
        capitals = 0 if piece.islower() else sum(map(str.isupper, piece))
        cases = len(piece) > 1 and piece.isupper(), piece[0].isupper()
        found = [piece.lower()] if piece.isascii() else words(piece)
        return tuple(found), _COUNTS.pack(len(piece), capitals, 0, 0, 0, 0, *cases)
    plain = html.unescape(piece)
    signs, capital_words, capitalised = plain.translate(_SIGNS), 0, 0
    for word in plain.split():
        capital_words += len(word) > 1 and word.isupper()
        capitalised += word[0].isupper()
    counts = *map(signs.count, "aA0!?."), capital_words, capitalised
    return tuple(words(plain)), _COUNTS.pack(*counts)


class _Signs(dict[int, str]):
    """For `str.translate`: a character becomes a sign for each of the first six `MARKS` it is."""

    def __missing__(self, code: int) -> str:
        one = chr(code)
        signs = "a" * one.isalpha() + "A" * one.isupper() + "0" * one.isdigit()
        if unicodedata.category(one)[0] in "PS":
            signs += one if one in "!?" else "."
        self[code] = signs
        return signs


class _Readings(dict[str, Reading]):
    """A server meets the same short pieces in call after call."""

    def __missing__(self, piece: str) -> Reading:
        reading = _read(piece)
        if len(self) > 2**17:
            self.clear()
        if len(piece) < 40:
            self[piece] = reading
        return reading


_SIGNS, _READINGS = _Signs(), _Readings()
