"""From raw text to words and appearance counts.

Arrow cuts a whole column at white space and numbers the distinct pieces. Python then reads each
distinct piece once, so the rules can be rich while sixty million words take seconds.
"""

import html
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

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
        found += [run[at : at + 2] for at in range(len(run) - 1)] or [match[0]]
    return found


def cut(column: pa.ChunkedArray, *, has_markup: bool = False) -> Text:
    """The pieces between white space, as written. A null is an empty text."""
    texts = column.combine_chunks().cast(pa.large_string()).fill_null("")
    if has_markup and _may_hold_markup(texts):
        texts = pc.replace_substring_regex(texts, _MARKUP, " ")
    # Other kinds of white space stay inside a piece, where `words` splits at them.
    split = pc.ascii_split_whitespace(texts)
    encoded = split.flatten().dictionary_encode()
    pieces = Vocabulary(encoded.dictionary.to_numpy(zero_copy_only=False).tolist())
    return Text(pieces, split.offsets.to_numpy(), encoded.indices.to_numpy())


def read(pieces: Text) -> Field:
    """Turn the pieces that `cut` gave into words and counts."""
    readings = [_read(piece) for piece in pieces.vocabulary.words]
    spelling = Text.of([found for found, _ in readings])
    marks = np.array([marks for _, marks in readings], np.float32).reshape(-1, len(MARKS))

    def read_block(rows: slice) -> tuple[Text, Ints, Ints]:
        block = pieces.take(rows)
        text, counts = block.substitute(spelling), block.total(marks)
        return text, np.diff(text.bag().indptr), counts.clip(max=2**16 - 1).astype(np.uint16)

    texts, distinct, counts = zip(*in_threads(read_block, blocks(len(pieces))), strict=True)
    return Field(Text.concatenate(texts), np.concatenate(distinct), np.concatenate(counts))


def _may_hold_markup(texts: pa.Array) -> bool:
    """Look for a tag's first byte, which is a hundred times faster than matching `_MARKUP`."""
    held = pa.concat_arrays([texts]).buffers()[2]
    return held is not None and any(map(held.to_pybytes().__contains__, (b"<", b"&lt;")))


def _read(piece: str) -> tuple[list[str], tuple[int, ...]]:
    if piece.isascii() and piece.isalpha():  # most pieces are one plain word
        capitals = 0 if piece.islower() else sum(map(str.isupper, piece))
        is_all_capitals = 1 < len(piece) == capitals
        return [piece.lower()], (
            len(piece),
            capitals,
            0,
            0,
            0,
            0,
            is_all_capitals,
            piece[0].isupper(),
        )
    plain = html.unescape(piece)
    letters, digits = sum(map(str.isalpha, plain)), sum(map(str.isdigit, plain))
    punctuation = sum(unicodedata.category(sign)[0] in "PS" for sign in plain)
    exclamations, questions = plain.count("!"), plain.count("?")
    marks = (
        letters,
        sum(map(str.isupper, plain)),
        digits,
        exclamations,
        questions,
        punctuation - exclamations - questions,
        sum(len(word) > 1 and word.isupper() for word in plain.split()),
        sum(word[0].isupper() for word in plain.split()),
    )
    return words(plain), marks
