"""An inverted index: for each word, the ads that hold it, and how often in each field."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa
from scipy import sparse

from clicklens.ctr.arrays import Floats, Ints, Sparse, blocks, in_threads
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.entries import Entries
from clicklens.ctr.packing import storable
from clicklens.ctr.search.matching.accents import unaccented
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
        renumbered = list(map(vocabulary.find, spelled))

        def count(rows: slice) -> Sparse:
            return sum(
                _packed(text.take(rows), numbers, len(vocabulary), field)
                for field, (text, numbers) in enumerate(zip(texts, renumbered, strict=True))
            )

        by_word = sparse.vstack(in_threads(count, blocks(len(jobs))), format="csr").tocsc()
        lengths = np.column_stack([text.lengths for text in texts]).astype(np.int32)
        distinct = np.column_stack([jobs.field(name).distinct_words for name in FIELDS[:2]])
        ads = by_word.indices.astype(np.int32, copy=False)
        return cls(vocabulary, by_word.indptr, ads, by_word.data, lengths, distinct)

    def __len__(self) -> int:
        return len(self.lengths)

    def number(self, word: str) -> int:
        """The word's number, or -1. An index of workspace format 2 has words with their accents."""
        number = self.vocabulary.number(word)
        return self.vocabulary.number(unaccented(word)) if number < 0 else number

    def ads_with(self, word: str) -> Ints:
        return self.ads[self._span(word)]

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


def _packed(text: Text, numbers: Ints, width: int, field: int) -> Sparse:
    """Rows x the index's words: the counts of one field, each shifted to its place."""
    held = Entries.counting(text.offsets, numbers.take(text.tokens), width)
    counts = np.minimum(held.values, _MOST[field]).astype(np.uint32) << _SHIFTS[field]
    return held._replace(values=counts).matrix()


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
