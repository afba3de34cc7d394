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
from clicklens.threads import lazy_kernel

_REFERENCE = re.compile(r"(\d\D*){3}")
_LONG_WORDS = 20  # many different jobs may share a shorter description
_SAME_TOPICS = 0.97 * UNIT**2
_FAR = 2 * (UNIT + 4) ** 2 - 2 * _SAME_TOPICS  # squared. Rounding adds under 4 to a length.
_ODD = np.uint32(0x9E3779B1)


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


def are_copies(keys: AdKeys, topics: Ints, rows: Ints, least: int, originals: int = 0) -> Mask:
    """Whether each of the `rows` is a near-copy of an earlier one.

    Near-copies share two of employer, title and description, or the employer and the topics. The
    result ends once it has the `least` length, and that many `originals`, which repeat no ad.
    """
    columns = keys.ad, keys.employer, keys.title, keys.long_body
    return _are_copies(columns, topics, rows.astype(int, copy=False), least, originals)


@lazy_kernel
def _are_copies(
    keys: tuple[Ints, Ints, Ints, Ints], topics: Ints, rows: Ints, least: int, originals: int
) -> Mask:
    slots = 4 * len(rows) + 1
    tables, places = np.zeros((5, slots), np.uint64), np.empty((5, slots), np.int32)

    def met_at(kind: int, one: np.uint32, other: np.uint32, place: int) -> int:
        """Where the pair was last met, or -1. Each kind of pair has a hash table."""
        key = np.uint64(one) << np.uint64(32) | np.uint64(other)
        slot, last = np.int64(one ^ other * _ODD) % slots, -1
        if one and other:
            while tables[kind, slot] and tables[kind, slot] != key:
                slot = (slot + 1) % slots
            last = places[kind, slot] if tables[kind, slot] else -1
            tables[kind, slot], places[kind, slot] = key, place
        return last

    is_copy, before, size = np.zeros(len(rows), np.bool_), np.empty(len(rows), np.int64), 0
    while size < len(rows) and (size < least or originals > 0):
        row = rows[size]
        employer, title, body = keys[1][row], keys[2][row], keys[3][row]
        pairs = (keys[0][row], _ODD), (employer, title), (employer, body), (title, body)
        for kind in range(len(pairs)):
            is_copy[size] |= met_at(kind, pairs[kind][0], pairs[kind][1], size) >= 0
        earlier = before[size] = met_at(4, employer, _ODD, size)
        while earlier >= 0 and not is_copy[size]:  # the employer's other ads
            product = distance = 0
            for topic in range(topics.shape[1]):
                own, other = topics[row, topic], topics[rows[earlier], topic]
                product, distance = product + own * other, distance + (own - other) ** 2
                if distance > _FAR:
                    break
            is_copy[size], earlier = distance <= _FAR and product > _SAME_TOPICS, before[earlier]
        originals, size = originals - (not is_copy[size]), size + 1
    return is_copy[:size]


def variety(user: Ints, keys: AdKeys) -> Floats:
    """1 / (1 + n), where n counts a list's earlier ads of the same title, employer and industry."""
    counts = [_earlier_with_key(user, one) for one in (keys.title, keys.employer, keys.industry)]
    factors: Floats = 1 / (1 + np.sum(counts, axis=0))
    return factors


def _earlier_with_key(user: Ints, keys: Ints) -> Ints:
    own, counts = user.astype(np.int64) << 32 | keys, np.empty(len(keys), int)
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
