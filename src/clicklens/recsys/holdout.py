"""The ways to hold ratings out, and to draw the items that they compete with."""

from enum import IntEnum

import numpy as np
from numpy.random import Generator

from clicklens.errors import ClicklensError
from clicklens.recsys.dataset import Dataset
from clicklens.recsys.matrix import Floats, Integers, RatingMatrix
from clicklens.settings.recsys import SplitSettings


class SplitPart(IntEnum):
    TRAIN = 0
    VALIDATION = 1
    TEST = 2


def divide(dataset: Dataset, settings: SplitSettings, random: Generator) -> Integers:
    """The `SplitPart` of each rating."""
    methods = {"random": _at_random, "user": _within_users, "time": _by_time, "last": _last_out}
    return (_as_given if dataset.is_split else methods[settings.method])(dataset, settings, random)


def draw_negatives(ratings: RatingMatrix, count: int, random: Generator) -> RatingMatrix:
    """`count` distinct items for each user, all equally likely, from those they never rated."""
    drawn = []
    for rated in np.split(ratings.items, ratings.csr.indptr[1:-1]):
        unrated = ratings.shape[1] - len(rated)
        nth = random.choice(unrated, min(count, unrated), replace=False)
        drawn.append(nth + np.searchsorted(rated - np.arange(len(rated)), nth, side="right"))
    users = np.repeat(np.arange(len(drawn)), list(map(len, drawn)))
    return RatingMatrix.of_pairs(users, np.concatenate(drawn), ratings.shape)


def _at_random(dataset: Dataset, shares: SplitSettings, random: Generator) -> Integers:
    size = len(dataset.ratings)
    return _parts_by_share(random.permutation(size), np.array(size), shares)


def _within_users(dataset: Dataset, shares: SplitSettings, random: Generator) -> Integers:
    ratings = dataset.matrix
    shuffled = np.argsort(ratings.users + random.random(len(ratings)) / 2)
    places = shuffled - ratings.csr.indptr[ratings.users]
    return _parts_by_share(places, ratings.per_user[ratings.users], shares)


def _by_time(dataset: Dataset, shares: SplitSettings, _: Generator) -> Integers:
    """Ratings with the same timestamp stay together, in the later part."""
    times = _times(dataset)
    later = len(times) - np.searchsorted(np.sort(times), times, side="right")
    return _parts_by_share(later, np.array(len(times)), shares)


def _last_out(dataset: Dataset, shares: SplitSettings, random: Generator) -> Integers:
    """Each user's latest rating is the test, and the one before it the validation."""
    ratings = dataset.matrix
    places = _latest_first(ratings, _times(dataset), random)
    return _parts(places, ratings.per_user[ratings.users], 1, int(shares.validation > 0))


def _as_given(dataset: Dataset, shares: SplitSettings, random: Generator) -> Integers:
    """Without a validation file, a share of each user's training ratings is held out for it.

    The latest are taken if the test ratings are later than the training ratings, else random ones.
    """
    parts: Integers = dataset.ratings["part"].to_numpy().copy()
    if (parts == SplitPart.VALIDATION).any():
        return parts
    is_training = parts == SplitPart.TRAIN
    train = dataset.matrix.where(is_training)
    times = _times(dataset)[is_training] if _tests_later(dataset, parts) else np.zeros(len(train))
    # Rounded at random, so that users with few ratings take their share too.
    held_out = np.floor(shares.validation * train.per_user + random.random(train.shape[0]))
    sizes = train.per_user[train.users], 0, held_out[train.users]
    parts[is_training] = _parts(_latest_first(train, times, random), *sizes)
    return parts


def _tests_later(dataset: Dataset, parts: Integers) -> bool:
    if dataset.ratings["timestamp"].null_count:
        return False
    users, times, is_test = dataset.matrix.users, _times(dataset), parts == SplitPart.TEST
    latest = np.full(dataset.matrix.shape[0], times.min())
    np.maximum.at(latest, users[~is_test], times[~is_test])
    return bool(is_test.any() and np.mean(times[is_test] >= latest[users[is_test]]) > 0.9)


def _times(dataset: Dataset) -> Integers:
    stamps = dataset.ratings["timestamp"]
    if stamps.null_count:
        raise ClicklensError(
            f"A split by time needs a timestamp on every rating, and {stamps.null_count:,} of "
            f"{len(stamps):,} have none. Set recsys.split.method to random or user."
        )
    return np.asarray(stamps.to_numpy())


def _latest_first(ratings: RatingMatrix, times: Floats | Integers, random: Generator) -> Integers:
    """Each rating's place among its user's. Equal times are ordered at random."""
    order = np.lexsort((random.random(len(ratings)), -times, ratings.users))
    return np.asarray(np.argsort(order) - ratings.csr.indptr[ratings.users])


def _parts_by_share(places: Integers, size: Integers, shares: SplitSettings) -> Integers:
    return _parts(places, size, np.rint(shares.test * size), np.rint(shares.validation * size))


def _parts(
    places: Integers, size: Integers, tested: Floats | int, validated: Floats | int
) -> Integers:
    """In each group, the first ratings go to test and the next to validation; one always trains."""
    return np.select(
        [places < np.minimum(tested, size - 1), places < np.minimum(tested + validated, size - 1)],
        [SplitPart.TEST, SplitPart.VALIDATION],
        SplitPart.TRAIN,
    )
