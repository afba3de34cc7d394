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
from functools import lru_cache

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
_EMPTY = pa.scalar("", pa.large_string())
_COUNTS = struct.Struct(f"{len(MARKS)}f")

_UNSPACED = "\u0e00-\u0eff\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff"  # Thai, Lao, kana, ideographs
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0980-\u0dff])"
_WORD = re.compile(rf"([{_UNSPACED}]+)|\.net\b|{_LETTER}+(?:'{_LETTER}+)*(?:\+\+|#)?")
_MARKUP = (
    r"(?is)<(script|style)\b.*?</(script|style)>|<!--.*?-->|</?[a-z][^<>]*>|&lt;/?[a-z][^&]*&gt;"
)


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
    found: list[str] = []
    for match in _WORD.finditer(folded):
        run = match[1] or ""
        found += [run[at : at + 2] for at in range(len(run) - 1)] if len(run) > 1 else [match[0]]
    return found


def cut(column: pa.ChunkedArray, *, has_markup: bool = False) -> Text:
    """The pieces between white space, as written. A null is an empty text."""
    texts = column.cast(_EMPTY.type).combine_chunks()
    texts = pc.coalesce(texts, _EMPTY) if texts.null_count else texts
    if has_markup and _may_hold_markup(texts):
        texts = pc.replace_substring_regex(texts, _MARKUP, " ")
    # Other kinds of white space stay inside a piece, where `words` splits at them.
    split = pc.ascii_split_whitespace(texts)
    encoded = split.values.dictionary_encode()
    pieces = Vocabulary(encoded.dictionary.to_numpy(zero_copy_only=False).tolist())
    return Text(pieces, split.offsets.to_numpy(), encoded.indices.to_numpy())


def read(pieces: Text) -> Field:
    """Turn the pieces that `cut` gave into words and counts."""
    readings = [(_recall if len(one) < 40 else _read)(one) for one in pieces.vocabulary.words]
    spelling = Text.of([found for found, _ in readings])
    marks = np.frombuffer(b"".join([marks for _, marks in readings]), (np.float32, len(MARKS)))

    def read_block(rows: slice) -> tuple[Text, Ints, Ints]:
        block = pieces.take(rows)
        text, counts = block.substitute(spelling), block.total(marks)
        return text, np.diff(text.bag().indptr), np.minimum(counts, 2**16 - 1).astype(np.uint16)

    texts, distinct, counts = zip(*in_threads(read_block, blocks(len(pieces))), strict=True)
    return Field(Text.concatenate(texts), np.concatenate(distinct), np.concatenate(counts))


def _may_hold_markup(texts: pa.Array) -> bool:
    """Look for a tag's first byte, which is a hundred times faster than matching `_MARKUP`."""
    held = pa.concat_arrays([texts]).buffers()[2]
    return held is not None and any(map(held.to_pybytes().__contains__, (b"<", b"&lt;")))


def _read(piece: str) -> tuple[list[str], bytes]:
    """The piece's words, and its counts of `MARKS`."""
    if piece.isascii() and piece.isalpha():  # most pieces are one plain word
        capitals = 0 if piece.islower() else sum(map(str.isupper, piece))
        cases = 1 < len(piece) == capitals, piece[0].isupper()
        return [piece.lower()], _COUNTS.pack(len(piece), capitals, 0, 0, 0, 0, *cases)
    plain = html.unescape(piece)
    signs, capital_words, capitalised = plain.translate(_SIGNS), 0, 0
    for word in plain.split():
        capital_words += len(word) > 1 and word.isupper()
        capitalised += word[0].isupper()
    return words(plain), _COUNTS.pack(*map(signs.count, "aA0!?."), capital_words, capitalised)


class _Signs(dict[int, str]):
    """For `str.translate`: a character becomes a sign for each of the first six `MARKS` it is."""

    def __missing__(self, code: int) -> str:
        one = chr(code)
        signs = "a" * one.isalpha() + "A" * one.isupper() + "0" * one.isdigit()
        if unicodedata.category(one)[0] in "PS":
            signs += one if one in "!?" else "."
        self[code] = signs
        return signs


_SIGNS = _Signs()
# A server meets the same short pieces in call after call.
_recall = lru_cache(maxsize=2**16)(_read)
