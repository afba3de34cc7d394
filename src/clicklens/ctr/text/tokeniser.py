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
from clicklens.ctr.text.marks import count_marks
from clicklens.ctr.text.words import Text, Vocabulary

VERSION = 2
"""Stored in every model and with cached words. Every version must split plain text alike."""

_FEW = 25  # up to this many texts, reading each one whole is faster
_UNSPACED = "\u0e00-\u0eff\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff"  # Thai, Lao, kana, ideographs
_COMBINING = "\u0300-\u036f\u0900-\u0963\u0980-\u0dff"  # accents, and Indic scripts
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[{_COMBINING}])"
_WORD = re.compile(rf"([{_UNSPACED}]+)|\.net\b|{_LETTER}+(?:'{_LETTER}+)*(?:\+\+|#)?")
# Without those scripts, combining marks and underscores, a far simpler pattern finds the same.
_RARE = re.compile(rf"[{_UNSPACED}{_COMBINING}_]")
_PLAIN_WORD = re.compile(r"\.net\b|\w++(?:'\w++)*+(?:\+\+|#)?")
# These stand inside a word and are no part of its spelling: the soft hyphen, invisible joiners and
# marks of direction, the optional vowel signs of Hebrew and Arabic, and the Arabic tatweel.
_UNWRITTEN = re.compile(
    "[\u00ad\u200d-\u200f\u2060\ufeff\u05b0-\u05bd\u05c1\u05c2\u0640\u064b-\u0652]"
)
_ESCAPED_AGAIN = re.compile(r"&(?:amp;)+(?=#?\w+;)")  # as in &amp;nbsp;


def _markup(start: str, inside: str, end: str) -> str:
    hidden = rf"{start}(script|style)\b.*?{start}/(script|style){end}|{start}!--.*?--{end}"
    return rf"(?is){hidden}|{start}/?[a-z]{inside}*?{end}"


# Each step has bytes of which its pattern needs one, since those are found a hundred times faster.
_MARKUP_STEPS = (
    ((b"<wbr",), "<wbr ?/?>", ""),
    ((b"<",), _markup("<", "[^<>]", ">"), " "),
    (
        (b"lt;", b"#60;", b"#x3c;", b"#x3C;"),
        _markup("&(?:amp;)*(?:lt|#60|#x3c);", "(?:[^&]|&[^l])", "&(?:amp;)*(?:gt|#62|#x3e);"),
        " ",
    ),
)


@storable("text_field")
@dataclass(frozen=True)
class Field:
    """A title or a description for each of many jobs: its words, and its counts of `MARKS`."""

    text: Text
    distinct_words: Ints
    marks: Ints

    @classmethod
    def of(cls, text: Text, marks: Ints) -> "Field":
        distinct = text.entries().lengths.astype(np.int32)
        return cls(text, distinct, np.minimum(marks, 2**16 - 1).astype(np.uint16))

    @classmethod
    def concatenate(cls, parts: Sequence["Field"]) -> "Field":
        text = Text.concatenate([part.text for part in parts])
        distinct = np.concatenate([part.distinct_words for part in parts])
        return cls(text, distinct, np.concatenate([part.marks for part in parts]))

    def take(self, rows: Ints | slice) -> "Field":
        return Field(self.text.take(rows), self.distinct_words[rows], self.marks[rows])


def words(text: str) -> list[str]:
    """Lower-case words. `C++`, `C#` and `.NET` stay whole; unspaced scripts give letter pairs."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", _UNWRITTEN.sub("", text)).replace("’", "'")
    folded = text.casefold().replace("\\+", "+").replace("\\#", "#")  # Markdown writes C\+\+
    found: list[str] = []
    if (folded.isascii() and "_" not in folded) or not _RARE.search(folded):
        for piece in folded.split():
            if piece.isalpha():
                found.append(piece)
            else:
                found += _PLAIN_WORD.findall(piece)
        return found
    for match in _WORD.finditer(folded):
        run = match[1] or ""
        found += [run[at : at + 2] for at in range(len(run) - 1)] if len(run) > 1 else [match[0]]
    return found


def tokenise(column: pa.ChunkedArray, *, has_markup: bool = False) -> Field:
    """A null is an empty text."""
    if len(column) > _FEW:
        return read(cut(column, has_markup=has_markup))
    return Field.of(*_read_each(_without_markup(column, has_markup).to_pylist()))


def cut(column: pa.ChunkedArray, *, has_markup: bool = False) -> Text:
    """The pieces between white space, as written."""
    # Other kinds of white space stay inside a piece, where `words` splits at them.
    split = pc.ascii_split_whitespace(_without_markup(column, has_markup))
    encoded = split.flatten().dictionary_encode()
    pieces = Vocabulary(encoded.dictionary.to_pylist())
    return Text(pieces, np.array(split.offsets, np.int64), np.array(encoded.indices, np.int32))


def read(pieces: Text) -> Field:
    """Turn the pieces that `cut` gave into words and counts."""
    spelling, marks = _read_each(pieces.vocabulary.words)

    def read_block(rows: slice) -> Field:
        block = pieces.take(rows)
        return Field.of(block.substitute(spelling), block.total(marks))

    return Field.concatenate(in_threads(read_block, blocks(len(pieces))))


def _read_each(texts: list[str]) -> tuple[Text, Ints]:
    plain = [html.unescape(_ESCAPED_AGAIN.sub("&", one)) if "&" in one else one for one in texts]
    return Text.of(list(map(words, plain))), count_marks(plain)


def _without_markup(column: pa.ChunkedArray, has_markup: bool) -> pa.Array:
    is_ready = column.num_chunks == 1 and column.type == pa.string() and not column.null_count
    texts = (
        column.chunk(0)
        if is_ready
        else column.cast(pa.large_string()).combine_chunks().fill_null("")
    )
    if has_markup and (buffer := pa.concat_arrays([texts]).buffers()[2]) is not None:
        held = buffer.to_pybytes()
        for signs, pattern, replacement in _MARKUP_STEPS:
            if any(sign in held for sign in signs):
                texts = pc.replace_substring_regex(texts, pattern, replacement)
    return texts
