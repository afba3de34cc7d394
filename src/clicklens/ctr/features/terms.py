"""Which terms an ad holds: words, pairs of words, parts of the title's words, and stems.

Parts and stems let "nurse", "nurses" and "nursing" learn from each other, in any language.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from operator import itemgetter

import numpy as np

from clicklens.ctr.arrays import Floats, Ints, ratio
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.entries import Entries
from clicklens.ctr.features.group import (
    EVEN_SIGMA,
    Contributions,
    MissingDataError,
    SparseGroup,
    require_text,
)
from clicklens.ctr.packing import storable
from clicklens.ctr.text.words import Text, Vocabulary, offsets_of
from clicklens.settings.ctr import FeatureSettings
from clicklens.threads import lazy_kernel

GROUPS = ("title words", "title pairs", "title parts", "body words", "body pairs", "body stems")
_OPENING = 100  # words of a description in which pairs and stems are looked for
_stem: Callable[[str], str] = itemgetter(slice(5))
_EDGE = "|"  # stands for the start and the end of a text or a word
_JOBS_PER_USE = 5_000  # a term must occur in at least two jobs, and in one job out of this many
# With more jobs than this, whole words suffice. The description's pairs and stems, and parts of
# several lengths, would only triple the time and the memory.
_SMALL_BOARD = 5_000


@storable("term_group")
@dataclass(frozen=True)
class TermGroup(SparseGroup):
    """One column for each term.

    With `weights`, a term that is present has its weight, and each row is scaled to unit length.
    Without, it has 1.
    """

    name: str
    sigma: float
    terms: list[str]
    weights: Floats | None
    unknown_weight: float
    """What any other term adds to a row's length: an ad of mostly unknown words says little."""
    shortest_part: int
    longest_part: int

    @cached_property
    def columns(self) -> list[str]:
        return [_label(self.name, term) for term in self.terms]

    def entries(self, jobs: Jobs) -> Entries:
        starts, columns = self._uses(jobs)
        held = Entries.counting(starts, columns, len(self.terms))
        if self.weights is None:
            return held._replace(values=np.ones_like(held.values))
        _weigh(held, self.weights, starts, self.unknown_weight)
        return held

    def explain(self, jobs: Jobs, folds: Ints, coef: Floats) -> Contributions:
        parts = super().explain(jobs, folds, coef)
        field, kind = self.name.split()
        if kind in ("words", "pairs"):
            return parts
        # Explain by whole words: divide each part's contribution among the words that contain it.
        text = self._words(jobs).compact()
        parts_of_word = self._spelling(text.vocabulary).counts(self._vocabulary)
        uses = text.bag() @ parts_of_word
        per_use = parts.values.multiply(uses.astype(float).power(-1))
        labels = [_label(f"{field} words", word) for word in text.vocabulary.words]
        return Contributions(labels, text.bag().multiply(per_use @ parts_of_word.T))

    def terms_of(self, jobs: Jobs) -> Text:
        """Each job's terms of this kind, known or not."""
        field, kind = self.name.split()
        if kind == "words":
            return jobs.field(field).text
        text = self._words(jobs).compact()
        return _pairs(text) if kind == "pairs" else text.substitute(self._spelling(text.vocabulary))

    def _uses(self, jobs: Jobs) -> tuple[Ints, Ints]:
        """`terms_of`, without spelling the terms out: where each row starts, and their columns."""
        field, kind = self.name.split()
        if kind == "words":
            text = jobs.field(field).text
            return text.offsets, text.numbers_in(self._vocabulary)
        if kind == "pairs":
            return self._known_pairs.find(self._words(jobs))
        text = self._words(jobs).compact()
        if kind == "stems":
            stems = list(map(_stem, text.vocabulary.words))
            return text.offsets, self._vocabulary.find(stems).take(text.tokens)
        by_word = list(map(self._columns_of_parts, text.vocabulary.words))
        columns = np.concatenate([np.zeros(0, np.int32), *by_word])
        parts = text.substitute(Text(self._vocabulary, offsets_of(by_word), columns))
        return parts.offsets, parts.tokens

    @cached_property
    def _columns_of_parts(self) -> Callable[[str], Ints]:
        known, lengths = self._vocabulary, (self.shortest_part, self.longest_part)
        return lru_cache(2**14)(lambda word: known.find(_parts(word, *lengths)))

    @cached_property
    def _known_pairs(self) -> "_KnownPairs":
        return _KnownPairs(self.terms)

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.terms)

    def _words(self, jobs: Jobs) -> Text:
        if self.name.startswith("title"):
            return jobs.field("title").text
        return jobs.field("body").text.opening(_OPENING)

    def _spelling(self, vocabulary: Vocabulary) -> Text:
        """Row n holds the parts, or the stem, of word number n."""
        if self.name.endswith("stems"):
            return Text.of([[_stem(word)] for word in vocabulary.words])
        return Text.of([_parts(w, self.shortest_part, self.longest_part) for w in vocabulary.words])


def learn(name: str, jobs: Jobs, settings: FeatureSettings) -> TermGroup | None:
    most, is_small = getattr(settings, name.replace(" ", "_")), len(jobs) <= _SMALL_BOARD
    if not most or (name in ("body pairs", "body stems") and not is_small):
        return None
    require_text(jobs, name.split()[0])
    shortest, longest = (3, 5) if is_small else (4, 4)
    blank = TermGroup(name, EVEN_SIGMA, [], None, 0.0, shortest, longest)
    text = blank.terms_of(jobs)
    terms = text.commonest(most, least_rows=max(2, len(text) // _JOBS_PER_USE))
    jobs_with = np.bincount(text.counts(terms).indices, minlength=len(terms))
    is_informative = jobs_with < len(text)
    if not is_informative.any():
        raise MissingDataError("no term sets some jobs apart from the others")
    terms = [term for term, is_kept in zip(terms, is_informative, strict=True) if is_kept]
    jobs_with = jobs_with[is_informative]
    if not settings.tfidf_terms:
        return replace(
            blank, terms=terms, sigma=EVEN_SIGMA / math.sqrt(jobs_with.sum() / len(text))
        )
    idf = (1 + np.log(ratio(len(text), jobs_with))).astype(np.float32)
    return replace(blank, terms=terms, weights=idf, unknown_weight=1 + math.log(len(text)))


def _label(group: str, term: str) -> str:
    field, kind = group.split()
    if kind == "pairs" and term.startswith(_EDGE):
        return f"{field} starts with “{term[2:]}”"
    if kind == "pairs" and term.endswith(_EDGE):
        return f"{'title' if field == 'title' else 'opening'} ends with “{term[:-2]}”"
    if kind == "parts":
        letters = f"-{term}-".replace(f"-{_EDGE}", "").replace(f"{_EDGE}-", "")
        return f"title letters “{letters}”"
    if kind == "stems":
        return f"body letters “{term}-”"
    return f"{field} has “{term}”"


@lazy_kernel
def _weigh(held: Entries, weights: Floats, uses: Ints, unknown_weight: float) -> None:
    """Replace each count by its weight over the row's length. `uses` includes unknown terms."""
    starts, columns, values, _ = held
    for row in range(len(starts) - 1):
        # In double precision, the order of the terms leaves no trace in the result.
        squares, unknown = 0.0, float(uses[row + 1] - uses[row])
        for entry in range(starts[row], starts[row + 1]):
            squares += np.float64(weights[columns[entry]]) ** 2
            unknown -= values[entry]
        length = math.sqrt(squares + unknown * unknown_weight**2)
        for entry in range(starts[row], starts[row + 1]):
            values[entry] = weights[columns[entry]] / length


class _KnownPairs:
    """Finds pairs among the known ones by the numbers of their two words."""

    def __init__(self, pairs: list[str]) -> None:
        spelled = Text.of([pair.split(" ") for pair in pairs])
        self._words = spelled.vocabulary
        keys = spelled.tokens[::2].astype(np.int64) << 32 | spelled.tokens[1::2]
        self._columns = np.append(keys.argsort(), -1).astype(np.int32)
        self._sorted = np.append(np.sort(keys), np.iinfo(np.int64).max)

    def find(self, text: Text) -> tuple[Ints, Ints]:
        """Where each row's pairs start, and the place of each among the known ones, or -1."""
        numbers, edge = text.numbers_in(self._words), self._words.number(_EDGE)
        starts, keys = _neighbours(text.offsets, numbers, edge)
        places = self._sorted.searchsorted(keys)
        places[self._sorted[places] != keys] = -1
        return starts, self._columns[places]


def _pairs(text: Text) -> Text:
    words = [*text.vocabulary.words, _EDGE]
    starts, keys = _neighbours(text.offsets, text.tokens, len(words) - 1)
    distinct, numbers = np.unique(keys, return_inverse=True)
    firsts, seconds = (side.tolist() for side in np.divmod(distinct, 2**32))
    pairs = [f"{words[a]} {words[b]}" for a, b in zip(firsts, seconds, strict=True)]
    return Text(Vocabulary(pairs), starts, numbers.astype(np.int32))


@lazy_kernel
def _neighbours(offsets: Ints, tokens: Ints, edge: int) -> tuple[Ints, Ints]:
    """Where each row's pairs start, and each pair as one number, negative if a word is unknown.

    The first and the last word of a row are each paired with `edge`.
    """
    starts, size = np.zeros(len(offsets), np.int64), 0
    keys = np.empty(len(tokens) + len(offsets), np.int64)
    for row in range(len(offsets) - 1):
        left = edge
        for word in tokens[offsets[row] : offsets[row + 1]]:
            keys[size], left = left << 32 | word, word
            size += 1
        if size > starts[row]:
            keys[size] = left << 32 | edge
            size += 1
        starts[row + 1] = size
    return starts, keys[:size]


@lru_cache(maxsize=2**16)
def _parts(word: str, shortest: int, longest: int) -> list[str]:
    edged = f"{_EDGE}{word}{_EDGE}"
    return [
        edged[at : at + length]
        for length in range(shortest, longest + 1)
        for at in range(len(edged) - length + 1)
    ]
