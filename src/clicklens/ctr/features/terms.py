"""Which terms an ad holds: its words, the title's word pairs, and parts of the title's words.

Parts let "nurse", "nurses" and "nursing" learn from each other.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from clicklens.ctr.arrays import Floats, Ints, Sparse, ratio
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.features.group import Contributions, MissingDataError, require_text
from clicklens.ctr.packing import storable
from clicklens.ctr.text.words import Text, Vocabulary
from clicklens.settings.ctr import FeatureSettings

_SIGMAS = {"title words": 0.12, "title pairs": 0.17, "title parts": 0.17, "body words": 0.13}
GROUPS = tuple(_SIGMAS)
_PART_LENGTH = 4
_EDGE = "|"  # stands for the start and the end of a title or a word
_JOBS_PER_USE = 5_000  # a term must occur in at least two jobs, and in one job out of this many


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

    @property
    def columns(self) -> list[str]:
        return [_label(self.name, term) for term in self.terms]

    def transform(self, jobs: Jobs, folds: Ints) -> Sparse:
        matrix = _terms_of(self.name, jobs).counts(self.terms)
        if self.weights is None:
            matrix.data[:] = 1
            return matrix
        matrix.data = self.weights[matrix.indices]
        lengths = np.sqrt(matrix @ self.weights)
        matrix.data /= np.repeat(lengths, np.diff(matrix.indptr))
        return matrix

    def explain(self, jobs: Jobs, folds: Ints, coef: Floats) -> Contributions:
        parts = Contributions.by_column(self.columns, self.transform(jobs, folds), coef)
        if self.name != "title parts":
            return parts
        # Nobody thinks in parts of words: share each among the title's words that hold it.
        title = jobs.field("title").text.compact()
        parts_of_word = _spelling(title.vocabulary).counts(self.terms)
        uses = title.bag() @ parts_of_word
        per_use = parts.values.multiply(uses.astype(float).power(-1))
        labels = [_label("title words", word) for word in title.vocabulary.words]
        return Contributions(labels, title.bag().multiply(per_use @ parts_of_word.T))


def learn(name: str, jobs: Jobs, settings: FeatureSettings) -> TermGroup | None:
    most = getattr(settings, name.replace(" ", "_"))
    if not most:
        return None
    require_text(jobs, name.split()[0])
    text = _terms_of(name, jobs)
    terms = text.commonest(most, least_rows=max(2, len(text) // _JOBS_PER_USE))
    jobs_with = np.bincount(text.counts(terms).indices, minlength=len(terms))
    is_informative = jobs_with < len(text)
    if not is_informative.any():
        raise MissingDataError("no term sets some jobs apart from the others")
    # The root of idf favours rare terms less than idf does, and validates better.
    weights = np.sqrt(1 + np.log(ratio(len(text), jobs_with[is_informative]))).astype(np.float32)
    terms = [term for term, is_kept in zip(terms, is_informative, strict=True) if is_kept]
    return TermGroup(name, _SIGMAS[name], terms, weights if settings.tfidf_terms else None)


def _label(group: str, term: str) -> str:
    if group == "title pairs" and term.startswith(_EDGE):
        return f"title starts with “{term[2:]}”"
    if group == "title pairs" and term.endswith(_EDGE):
        return f"title ends with “{term[:-2]}”"
    if group == "title parts":
        letters = f"-{term}-".replace(f"-{_EDGE}", "").replace(f"{_EDGE}-", "")
        return f"title letters “{letters}”"
    return f"{group.split()[0]} has “{term}”"


def _terms_of(group: str, jobs: Jobs) -> Text:
    field, kind = group.split()
    text = jobs.field(field).text
    if kind == "words":
        return text
    text = text.compact()
    return _pairs(text) if kind == "pairs" else text.substitute(_spelling(text.vocabulary))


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


def _spelling(vocabulary: Vocabulary) -> Text:
    """Row n holds the parts of word number n."""
    return Text.of([_parts(word) for word in vocabulary.words])


@lru_cache(maxsize=2**16)
def _parts(word: str) -> list[str]:
    edged = f"{_EDGE}{word}{_EDGE}"
    return [edged[at : at + _PART_LENGTH] for at in range(len(edged) - _PART_LENGTH + 1)]
