"""Which terms an ad holds: words, pairs of words, parts of the title's words, and stems.

Parts and stems let "nurse", "nurses" and "nursing" learn from each other, in any language.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from clicklens.ctr.arrays import Floats, Ints, Sparse, ratio
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.features.group import EVEN_SIGMA, Contributions, MissingDataError, require_text
from clicklens.ctr.packing import storable
from clicklens.ctr.text.words import Text, Vocabulary
from clicklens.settings.ctr import FeatureSettings

GROUPS = ("title words", "title pairs", "title parts", "body words", "body pairs", "body stems")
_OPENING = 100  # words of a description in which pairs and stems are looked for
_STEM_LENGTH = 5
_EDGE = "|"  # stands for the start and the end of a text or a word
_JOBS_PER_USE = 5_000  # a term must occur in at least two jobs, and in one job out of this many
# More jobs than this teach enough about whole words. The description's pairs and stems, and parts
# of several lengths, would then only triple the time and the memory.
_SMALL_BOARD = 5_000


@storable("term_group", alias="Terms")
@dataclass(frozen=True)
class TermGroup:
    """One column for each term.

    With `weights`, a term that is present has its weight, and each row is scaled to unit length.
    Without, it has 1.
    """

    name: str
    sigma: float
    terms: list[str]
    weights: Floats | None
    unknown_weight: float = 0.0
    """What any other term adds to a row's length: an ad of mostly unknown words says little."""
    shortest_part: int = 4
    longest_part: int = 4

    @cached_property
    def columns(self) -> list[str]:
        return [_label(self.name, term) for term in self.terms]

    def transform(self, jobs: Jobs, folds: Ints) -> Sparse:
        text = self.terms_of(jobs)
        matrix = text.counts(self._vocabulary)
        if self.weights is None:
            matrix.data[:] = 1
            return matrix
        unknown = text.lengths - matrix @ np.ones(len(self.terms), np.float32)
        matrix.data = self.weights[matrix.indices]
        lengths = np.sqrt(matrix @ self.weights + (unknown * self.unknown_weight**2).astype("f4"))
        matrix.data /= np.repeat(lengths, np.diff(matrix.indptr))
        return matrix

    def explain(self, jobs: Jobs, folds: Ints, coef: Floats) -> Contributions:
        parts = Contributions.by_column(self.columns, self.transform(jobs, folds), coef)
        field, kind = self.name.split()
        if kind in ("words", "pairs"):
            return parts
        # Nobody thinks in parts of words: share each among the words that hold it.
        text = self._words(jobs)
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
        text = self._words(jobs)
        return _pairs(text) if kind == "pairs" else text.substitute(self._spelling(text.vocabulary))

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.terms)

    def _words(self, jobs: Jobs) -> Text:
        if self.name.startswith("title"):
            return jobs.field("title").text.compact()
        return jobs.field("body").text.opening(_OPENING).compact()

    def _spelling(self, vocabulary: Vocabulary) -> Text:
        """Row n holds the parts, or the stem, of word number n."""
        if self.name.endswith("stems"):
            return Text.of([[word[:_STEM_LENGTH]] for word in vocabulary.words])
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


def _pairs(text: Text) -> Text:
    """Neighbouring words, and the first and the last word beside an edge."""
    words = [*text.vocabulary.words, _EDGE]
    edge, has_words = len(words) - 1, text.lengths > 0
    tokens = text.tokens.astype(np.int64)
    left = np.insert(tokens, text.offsets[:-1][has_words], edge)
    right = np.insert(tokens, text.offsets[1:][has_words], edge)
    distinct, numbers = np.unique(left * len(words) + right, return_inverse=True)
    firsts, seconds = (side.tolist() for side in np.divmod(distinct, len(words)))
    pairs = [f"{words[a]} {words[b]}" for a, b in zip(firsts, seconds, strict=True)]
    offsets = text.offsets + np.concatenate([[0], np.cumsum(has_words)])
    return Text(Vocabulary(pairs), offsets, numbers)


@lru_cache(maxsize=2**16)
def _parts(word: str, shortest: int, longest: int) -> list[str]:
    edged = f"{_EDGE}{word}{_EDGE}"
    return [
        edged[at : at + length]
        for length in range(shortest, longest + 1)
        for at in range(len(edged) - length + 1)
    ]
