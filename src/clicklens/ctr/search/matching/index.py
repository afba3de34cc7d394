"""An inverted index: for each word, the ads that hold it, and how often in each field."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
import pyarrow as pa

from clicklens.ctr.arrays import Floats, Ints
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.packing import storable
from clicklens.ctr.search.matching.accents import unaccented
from clicklens.ctr.search.matching.keys import Groups
from clicklens.ctr.text.tokeniser import words
from clicklens.ctr.text.words import Text, Vocabulary
from clicklens.threads import lazy_kernel

FIELDS = ("title", "body", "employer", "state", "industry")

# A word's counts in the five fields share one 32-bit number. A larger count is capped.
_BITS = np.array([6, 14, 4, 4, 4], np.uint32)
_SHIFTS = np.cumsum(_BITS, dtype=np.uint32) - _BITS
_MOST = (np.uint32(1) << _BITS) - np.uint32(1)


@storable("word_index")
@dataclass(frozen=True)
class WordIndex:
    """Word number n is in the ads `ads[starts[n]:starts[n + 1]]`, which are in ascending order.

    Spellings that differ only in their accents are one word.
    """

    vocabulary: Vocabulary
    starts: Ints
    ads: Ints
    packed_counts: Ints
    lengths: Ints
    """Ads x `FIELDS`: the number of words."""
    distinct: Ints
    """Ads x (title, body): the number of distinct words."""

    @classmethod
    def of(cls, jobs: Jobs, only: Sequence[str] | None = None) -> "WordIndex":
        """Index the jobs' words, or `only` these."""
        texts = [jobs.field("title").text, jobs.field("body").text]
        texts += [_attribute(jobs, name) for name in FIELDS[2:]]
        spelled = [list(map(unaccented, text.vocabulary.words)) for text in texts]
        wanted = chain(*spelled) if only is None else map(unaccented, only)
        vocabulary = Vocabulary(list(dict.fromkeys(wanted)))
        fields = tuple(
            (text.offsets, text.tokens, vocabulary.find(own))
            for text, own in zip(texts, spelled, strict=True)
        )
        starts, nothing = np.zeros(len(vocabulary) + 1, np.int64), np.zeros(0, np.int32)
        _invert(fields, starts[1:], nothing, nothing.view(np.uint32))
        starts = starts.cumsum()
        ads, packed = np.empty(starts[-1], np.int32), np.zeros(starts[-1], np.uint32)
        _invert(fields, starts[:-1].copy(), ads, packed)
        lengths = np.column_stack([text.lengths.astype(np.int32) for text in texts])
        distinct = np.column_stack([jobs.field(name).distinct_words for name in FIELDS[:2]])
        return cls(vocabulary, starts, ads, packed, lengths, distinct)

    def __len__(self) -> int:
        return len(self.lengths)

    def number(self, word: str) -> int:
        """The word's number, or -1. An index of workspace format 2 has words with their accents."""
        number = self.vocabulary.number(word)
        return self.vocabulary.number(unaccented(word)) if number < 0 else number

    def ads_with(self, word: str) -> Ints:
        return self.ads[self._span(word)]

    def held(self, words: Sequence[str]) -> Ints:
        """How many of the words each ad holds, in any field."""
        held = np.zeros(len(self), np.uint8)
        for word in words:
            _count_holders(held, self.ads_with(word))
        return held

    def alike(self, words: Sequence[str], ads: Ints) -> Groups:
        """These ads, grouped by how often each field holds the words, and by the fields' sizes."""
        signs = self._sizes.copy()
        for span in map(self._span, words):
            _add_signs(signs, self.ads[span], self.packed_counts[span])
        return Groups.of(signs.take(ads))

    @cached_property
    def _sizes(self) -> Ints:
        """A byte: up to 15 distinct words of the title, and the body's length within a half."""
        body = np.minimum(2 * np.log2(1 + self.lengths[:, 1] / 16), 15).astype(np.uint32)
        sizes: Ints = body << 4 | np.minimum(self.distinct[:, 0], 15).astype(np.uint32)
        return sizes

    def counts(self, word: str, ads: Ints) -> Ints:
        """`ads` x `FIELDS`: how often each holds the word."""
        return self.counts_in_queries([word], np.arange(2), np.zeros(1, int), ads)

    def counts_in_queries(self, words: Sequence[str], starts: Ints, query: Ints, ads: Ints) -> Ints:
        """A row of `FIELDS` for each word of the first ad's query, then of the second's, and so on.

        Query n is `words[starts[n]:starts[n + 1]]`. `query` has a number for each ad, or for all.
        """
        numbers = np.array([self.number(word) for word in words], int)
        stored = self.starts, self.ads, self.packed_counts
        return _counts(*stored, numbers, starts, query.astype(int), ads.astype(int))

    def uses(self) -> Floats:
        """Words x `FIELDS`: how often each occurs in all the ads together."""
        word = np.repeat(np.arange(len(self.vocabulary)), np.diff(self.starts))
        by_field = (self.packed_counts[:, None] >> _SHIFTS & _MOST).T
        return np.column_stack([np.bincount(word, n, len(self.vocabulary)) for n in by_field])

    def _span(self, word: str) -> slice:
        number = self.number(word)
        return slice(0, 0) if number < 0 else slice(self.starts[number], self.starts[number + 1])


def _attribute(jobs: Jobs, name: str) -> Text:
    if name not in jobs.attributes.column_names:
        return Text.of([[]]).take(np.zeros(len(jobs), np.int32))
    values = jobs.attributes[name].cast(pa.string()).fill_null("").combine_chunks()
    encoded = values.dictionary_encode()
    distinct = Text.of([words(value) for value in encoded.dictionary.to_pylist()])
    return distinct.take(encoded.indices.to_numpy())


@lazy_kernel
def _invert(
    fields: tuple[tuple[Ints, Ints, Ints], ...], ends: Ints, ads: Ints, packed: Ints
) -> None:
    """Append each ad to the list of each of its words. With no `ads` to fill, only `ends` move.

    A field is a text's offsets and tokens, and the index's number for each of its words, or -1.
    """
    latest = np.full(len(ends), -1, np.int32)
    for ad in range(len(fields[0][0]) - 1):
        for field in range(len(fields)):
            offsets, tokens, numbers = fields[field]
            for place in range(offsets[ad], offsets[ad + 1]):
                word = numbers[tokens[place]]
                if word >= 0:
                    ends[word] += latest[word] != ad
                    latest[word], at = ad, ends[word] - 1
                    if len(ads):
                        has_room = packed[at] >> _SHIFTS[field] & _MOST[field] < _MOST[field]
                        ads[at], packed[at] = ad, packed[at] + (has_room << _SHIFTS[field])


@lazy_kernel
def _count_holders(held: Ints, ads: Ints) -> None:
    for ad in ads:
        held[ad] += 1


@lazy_kernel
def _add_signs(signs: Ints, ads: Ints, packed: Ints) -> None:
    """The upper three bytes count uses in the title, in the body (up to 3) and in other fields."""
    for place, ad in enumerate(ads):
        title, body = packed[place] & _MOST[0], packed[place] >> _SHIFTS[1] & _MOST[1]
        is_elsewhere = packed[place] >> _SHIFTS[2] > 0
        signs[ad] += (title > 0) << 8 | min(int(np.int64(body)), 3) << 16 | is_elsewhere << 24


@lazy_kernel
def _counts(
    starts: Ints, holders: Ints, packed: Ints, words: Ints, firsts: Ints, query: Ints, ads: Ints
) -> Ints:
    rows = 0
    for row in range(len(ads)):
        rows += firsts[query[row % len(query)] + 1] - firsts[query[row % len(query)]]
    counts, at = np.zeros((rows, len(FIELDS)), np.uint32), 0
    for row, ad in enumerate(ads):
        for word in words[firsts[query[row % len(query)]] : firsts[query[row % len(query)] + 1]]:
            if word >= 0:
                place = starts[word] + np.searchsorted(holders[starts[word] : starts[word + 1]], ad)
                if place < starts[word + 1] and holders[place] == ad:
                    for field in range(len(FIELDS)):
                        counts[at, field] = packed[place] >> _SHIFTS[field] & _MOST[field]
            at += 1
    return counts
