"""Which ads of a list repeat each other, or a job that the user has applied to.

Words with three digits or more, such as reference numbers and years, make no difference. Unlike
those of ctr/data/copies.py, these keys do not depend on which other ads there are.
"""

import re
from dataclasses import dataclass

import numpy as np

from clicklens.ctr.arrays import Floats, Ints, Mask
from clicklens.ctr.data.copies import employer_keys
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.packing import storable
from clicklens.ctr.search.matching.keys import keys_of
from clicklens.ctr.search.model.traits import job_keys
from clicklens.ctr.search.users.profiles import UNIT
from clicklens.ctr.text.words import Text, Vocabulary

_REFERENCE = re.compile(r"(\d\D*){3}")
_LONG_WORDS = 20  # many different jobs may share a shorter description
_SAME_TOPICS = 0.97 * UNIT**2
_ODD, _ROWS_AT_ONCE = np.uint32(0x9E3779B1), 100


@storable("ad_keys")
@dataclass(frozen=True)
class AdKeys:
    """Each field has a 32-bit key for each ad, which is 0 if the ad has no such value."""

    job: Ints
    ad: Ints
    """Shared by reposts: ads with the same employer, title and description."""
    title: Ints
    long_body: Ints
    employer: Ints
    industry: Ints

    @classmethod
    def of(cls, jobs: Jobs) -> "AdKeys":
        texts = jobs.field("title").text, jobs.field("body").text
        numbers, industries = jobs.category("industry")
        kinds = keys_of("industry", [*map(str.lower, industries), ""])[numbers]
        job, title, body, employer, industry = (
            keys.astype(np.uint32)
            for keys in (job_keys(jobs), *map(_text_keys, texts), employer_keys(jobs), kinds)
        )
        ad = np.where(title | body, (employer * _ODD + title) * _ODD + body, job)
        return cls(job, ad, title, body * (texts[1].lengths >= _LONG_WORDS), employer, industry)

    @classmethod
    def concatenate(cls, parts: list["AdKeys"]) -> "AdKeys":
        return cls(*map(np.concatenate, zip(*(vars(one).values() for one in parts), strict=True)))

    def take(self, rows: Ints | Mask) -> "AdKeys":
        return AdKeys(*(keys[rows] for keys in vars(self).values()))

    @property
    def identities(self) -> Ints:
        """2 x ads. Someone who has applied to an ad is shown no ad that has either key."""
        return np.stack([self.job, self.ad])


def repeats_earlier_ad(user: Ints, keys: AdKeys, topics: Ints) -> Mask:
    """Near-copies share two of employer, title and description, or the employer and the topics.

    The ads are those of several lists, one after the other. `user` says whose list each is on.
    """
    title, body, employer = keys.title, keys.long_body, keys.employer
    pairs = (employer, title), (employer, body), (title, body)
    shared = [keys.ad, *((one * _ODD + other) * (one > 0) * (other > 0) for one, other in pairs)]
    is_copy: Mask = np.any([_earlier_with_key(user, one) > 0 for one in shared], axis=0)
    employers = per_user(user, employer)
    rows = np.flatnonzero(~is_copy & (employer > 0) & bool(topics.size))
    rows = rows[employers[rows].argsort(kind="stable")]
    employers, vectors = employers[rows], topics[rows].astype(np.float32)
    # An employer's ads on a list now stand together, so each is compared with a few before it.
    firsts = employers.searchsorted(employers)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        own, others = slice(start, end := start + _ROWS_AT_ONCE), slice(firsts[start], end)
        is_alike = vectors[own] @ vectors[others].T > _SAME_TOPICS
        later, other = np.divmod(np.flatnonzero(is_alike), is_alike.shape[1])
        later, other = later + start, other + firsts[start]
        is_copy[rows[later[(other < later) & (other >= firsts[later])]]] = True
    return is_copy


def variety(user: Ints, keys: AdKeys) -> Floats:
    """1 / (1 + n), where n counts a list's earlier ads of the same title, employer and industry."""
    counts = [_earlier_with_key(user, one) for one in (keys.title, keys.employer, keys.industry)]
    factors: Floats = 1 / (1 + np.sum(counts, axis=0))
    return factors


def per_user(user: Ints, keys: Ints) -> Ints:
    """32-bit keys, widened so that no two users share one."""
    return user.astype(np.int64) << 32 | keys


def _earlier_with_key(user: Ints, keys: Ints) -> Ints:
    own, counts = per_user(user, keys), np.empty(len(keys), int)
    order = own.argsort(kind="stable")
    ordered, places = own[order], np.arange(len(keys))
    counts[order] = places - np.maximum.accumulate(places * (ordered != np.roll(ordered, 1)))
    return counts * (keys > 0)


def _text_keys(text: Text) -> Ints:
    if len(text.tokens) < len(text.vocabulary):
        text = text.compact()
    return text.total(_word_keys(text.vocabulary))


def _word_keys(vocabulary: Vocabulary) -> Ints:
    is_plain = np.array([not _REFERENCE.search(word) for word in vocabulary.words], bool)
    keys: Ints = vocabulary.keys * is_plain
    return keys
