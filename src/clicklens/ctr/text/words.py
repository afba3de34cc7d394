"""One text field of many jobs, as numbered words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, repeat
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from clicklens.ctr.arrays import Floats, Ints, Sparse, blocks
from clicklens.ctr.entries import Entries
from clicklens.ctr.packing import storable

Keys: TypeAlias = NDArray[np.uint64]


def fingerprints(texts: Sequence[str]) -> Keys:
    """64 bits for each text, the same on every machine: a sum over its letters and their places."""
    keys = np.empty(len(texts), np.uint64)
    for rows in blocks(len(texts)):
        letters = np.frombuffer("".join(texts[rows]).encode("utf-32-le"), "<u4")
        offsets = _offsets(np.fromiter(map(len, texts[rows]), np.int64))
        places = np.arange(len(letters)) - np.repeat(offsets[:-1], np.diff(offsets))
        keys[rows] = _row_sums(_mixed((places << 32 | letters).astype(np.uint64)), offsets)
    return _mixed(keys)


def _mixed(keys: Keys) -> Keys:
    """SplitMix64's output function, which spreads every bit over all 64."""
    keys = keys + np.uint64(0x9E3779B97F4A7C15)
    keys = (keys ^ keys >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ keys >> 27) * np.uint64(0x94D049BB133111EB)
    return (keys ^ keys >> 31).astype(np.uint64, copy=False)


def _row_sums(keys: Keys, offsets: Ints) -> Keys:
    running = np.zeros(len(keys) + 1, np.uint64)
    np.cumsum(keys, out=running[1:])
    return running[offsets[1:]] - running[offsets[:-1]]


class Numbering(dict[str, int]):
    """Numbers words in the order in which it meets them."""

    def __missing__(self, word: str) -> int:
        self[word] = number = len(self)
        return number

    def of(self, words: Sequence[str]) -> Ints:
        return np.fromiter(map(self.__getitem__, words), np.int32, len(words))


@storable("vocabulary", alias="Vocabulary")
@dataclass(frozen=True)
class Vocabulary:
    words: list[str]

    def __len__(self) -> int:
        return len(self.words)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self)), strict=True))

    @cached_property
    def keys(self) -> Keys:
        return fingerprints(self.words)

    def number(self, word: str) -> int:
        """The word's number, or -1."""
        return self._numbers.get(word, -1)

    def find(self, words: Sequence[str]) -> Ints:
        """Each word's number, or -1."""
        return np.fromiter(map(self._numbers.get, words, repeat(-1)), np.int32, len(words))


@storable("numbered_words", alias="Text")
@dataclass(frozen=True)
class Text:
    """Row i is the words `tokens[offsets[i]:offsets[i + 1]]`, in order.

    Word numbers are arbitrary, so nothing that is learned may depend on them.
    """

    vocabulary: Vocabulary
    offsets: Ints
    tokens: Ints

    @classmethod
    def of(cls, rows: Sequence[Sequence[str]]) -> "Text":
        words = list(chain.from_iterable(rows))
        vocabulary = Vocabulary(list(dict.fromkeys(words)))
        return cls(vocabulary, _offsets(list(map(len, rows))), vocabulary.find(words))

    @classmethod
    def concatenate(cls, parts: Sequence["Text"]) -> "Text":
        if len(parts) == 1:
            return parts[0]
        offsets = _offsets(np.concatenate([part.lengths for part in parts]))
        if all(part.vocabulary is parts[0].vocabulary for part in parts):
            return cls(parts[0].vocabulary, offsets, np.concatenate([p.tokens for p in parts]))
        numbers, tokens, at = Numbering(), np.empty(offsets[-1], np.int32), 0
        for part in parts:
            renumbered, end = numbers.of(part.vocabulary.words), at + len(part.tokens)
            tokens[at:end], at = renumbered[part.tokens], end
        return cls(Vocabulary(list(numbers)), offsets, tokens)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Ints:
        return self.offsets[1:] - self.offsets[:-1]

    @cached_property
    def keys(self) -> Keys:
        """For each row, the sum of its words' fingerprints: 0 if it has none."""
        return self._sums(self.vocabulary.keys)

    @cached_property
    def shared_keys(self) -> Keys:
        """The same without the words that are used only once, such as reference numbers."""
        is_shared = np.bincount(self.tokens, minlength=len(self.vocabulary)) > 1
        return self._sums(np.where(is_shared, self.vocabulary.keys, np.uint64(0)))

    def _sums(self, word_keys: Keys) -> Keys:
        keys = np.empty(len(self), np.uint64)
        for rows in blocks(len(self)):
            block = self.take(rows)
            keys[rows] = _row_sums(word_keys[block.tokens], block.offsets)
        return keys

    def take(self, rows: Ints | slice) -> "Text":
        if isinstance(rows, slice):
            offsets = self.offsets[rows.start : rows.stop + 1]
            tokens = self.tokens[offsets[0] : offsets[-1]]
            return Text(self.vocabulary, offsets - offsets[0], tokens)
        starts = self.offsets[rows]
        lengths = self.offsets[1:][rows] - starts
        offsets = _offsets(lengths)
        tokens = np.empty(offsets[-1], np.int32)
        for block in blocks(len(rows)):  # an index per token is too large to build at once
            first, last = offsets[block.start], offsets[block.stop]
            shifts = (starts[block] - offsets[block]).repeat(lengths[block])
            tokens[first:last] = self.tokens[shifts + np.arange(first, last)]
        return Text(self.vocabulary, offsets, tokens)

    def substitute(self, replacements: "Text") -> "Text":
        """Replace each use of word number n by the words in row n of `replacements`."""
        spelled = replacements.take(self.tokens)
        return Text(spelled.vocabulary, spelled.offsets[self.offsets], spelled.tokens)

    def opening(self, most: int) -> "Text":
        """The first words of each row."""
        if self.lengths.max(initial=0) <= most:
            return self
        places = np.arange(len(self.tokens)) - np.repeat(self.offsets[:-1], self.lengths)
        offsets = _offsets(np.minimum(self.lengths, most))
        return Text(self.vocabulary, offsets, self.tokens[places < most])

    def compact(self) -> "Text":
        """The same rows, without the words that none of them holds."""
        is_used = np.zeros(len(self.vocabulary), bool)
        is_used[self.tokens] = True
        if is_used.all():
            return self
        vocabulary = Vocabulary([self.vocabulary.words[n] for n in is_used.nonzero()[0].tolist()])
        renumbered = np.cumsum(is_used, dtype=np.int32) - 1
        return Text(vocabulary, self.offsets, renumbered[self.tokens])

    def total(self, per_word: Floats) -> Floats:
        """Each row's sum of a value, or a row of values, given for each word number."""
        totals: Floats = self._repeats() @ per_word
        return totals

    def bag(self) -> Sparse:
        """Rows x word numbers: how often each word occurs."""
        return self.entries().matrix()

    def counts(self, words: Sequence[str] | Vocabulary) -> Sparse:
        """Rows x `words`: how often each occurs."""
        known = words if isinstance(words, Vocabulary) else Vocabulary(list(words))
        return self.entries(known).matrix()

    def entries(self, known: Vocabulary | None = None) -> Entries:
        """How often each row holds each of the `known` words, or each of its own vocabulary."""
        if known is None:
            return Entries.counting(self.lengths, self.tokens, len(self.vocabulary))
        return Entries.counting(self.lengths, self.numbers_in(known), len(known))

    def numbers_in(self, known: Vocabulary) -> Ints:
        """Each token's number in another vocabulary, or -1. It looks up the shorter of the two."""
        if len(self.vocabulary) <= len(known):
            return known.find(self.vocabulary.words)[self.tokens]
        numbers = np.full(len(self.vocabulary) + 1, -1, np.int32)
        numbers[self.vocabulary.find(known.words)] = np.arange(len(known))
        return numbers[self.tokens]

    def commonest(self, most: int | None, least_rows: int = 1) -> list[str]:
        """Words by the number of rows that hold them; ties go by the alphabet."""
        rows = np.bincount(self.bag().indices, minlength=len(self.vocabulary))
        words = self.vocabulary.words
        ranked = sorted((-int(rows[n]), words[n]) for n in np.flatnonzero(rows >= least_rows))
        return [word for _, word in ranked[:most]]

    def _repeats(self) -> Sparse:
        """Rows x word numbers, with an entry of 1 for each use of a word."""
        values = np.ones(len(self.tokens), np.float32)
        index = np.int32 if len(values) < 2**31 else np.int64
        parts = (values, self.tokens.astype(index, copy=False), self.offsets.astype(index))
        return sparse.csr_array(parts, shape=(len(self), len(self.vocabulary)))


def _offsets(lengths: Sequence[int] | Ints) -> Ints:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(np.asarray(lengths, np.int64), out=offsets[1:])
    return offsets
