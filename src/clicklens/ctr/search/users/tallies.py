"""For each view, sums over its user's past, in which an event counts by its likeness to the view.

The likenesses, in order:

    3 of time     every event; those of the user's latest moment; all, fading with their age
    the traits    1 for the same ad; and for another ad, 1 for the same title, employer and so on
    1 of themes   their cosine, where it is positive
    3 of topics   a wide and a narrow function of the cosine, and the wide one fading with age
    signed ones   the cosine itself, and the product of the two ads' places in each number
"""

import numpy as np

from clicklens.ctr.arrays import Floats, Ints, Mask
from clicklens.ctr.search.users import measures as m
from clicklens.ctr.search.users.pasts import APPLIED, CLICKED
from clicklens.ctr.search.users.profiles import OF_TIME, OF_TOPICS, UNIT
from clicklens.threads import kernel

_HALF_LIFE = 86_400.0  # seconds, back from the user's latest event
_AT_ONCE = 128  # ads, so that their likenesses stay in the processor's cache
_PRIOR = np.float32(1.5)  # clicks, of the belief that a user clicks as readily as any
_ONE, _UNITS = np.float32(1), np.float32(UNIT**2)


@kernel
def tallies(
    ads: tuple[Ints, Ints, Ints, Ints, Floats],
    first: Ints,
    end: Ints,
    past_ads: tuple[Ints, Ints, Ints, Ints, Floats],
    events: tuple[Ints, Floats, Ints, Ints],
    seen: Floats,
    room: int,
) -> Floats:
    """`room` x likenesses x views, from the fields of `Profiles`, `Pasts` and `Events`.

    The first five are the clicks, those expected, the applications, those expected, and the views
    that were seen. The rest are 0.
    """
    (keys, topics, themes, numbers, _), (ad, time, position, kind) = ads, events
    past_keys, past_topics, past_themes, past_numbers, rates = past_ads
    likenesses = OF_TIME + keys.shape[1] + OF_TOPICS + 1 + numbers.shape[1]
    sums, values = np.zeros((room, likenesses, len(first)), np.float32), np.empty(5, np.float32)
    start = 0
    while start < len(first):
        # The views of a page have one past. With the views innermost, the loops vectorise.
        stop = start + 1
        while stop < len(first) and first[stop] == first[start] and end[stop] == end[start]:
            stop += 1
        page_keys = keys[start:stop].T.copy()
        page_topics = topics[start:stop].T.copy().astype(np.float32) / _UNITS
        page_themes = themes[start:stop].T.copy().astype(np.float32) / _UNITS
        page_numbers = numbers[start:stop].T.copy().astype(np.float32) / _UNITS
        like = np.ones((likenesses, stop - start), np.float32)
        cells, page = like.reshape(-1), np.zeros((5, like.size), np.float32)
        for event in range(first[start], end[start]):
            other, age = ad[event], time[end[start] - 1] - time[event]
            if event == first[start] or time[event] != time[event - 1]:
                like[1], like[2] = age == 0, 0.5 ** (age / _HALF_LIFE)
            _compare_keys(page_keys, past_keys[other], like)
            alike = like[OF_TIME + keys.shape[1]]
            _fill_cosines(page_themes, past_themes[other], like[OF_TIME], alike)
            for view in range(len(alike)):
                alike[view] = max(alike[view], np.float32(0))
            _compare_vectors(
                page_topics, past_topics[other], page_numbers, past_numbers[other], like
            )
            chance_seen = seen[min(max(position[event], 1), len(seen)) - 1]
            values[0] = kind[event] == CLICKED
            values[4] = (kind[event] != APPLIED) * chance_seen
            values[1] = values[4] * rates[other, 0]
            values[2] = kind[event] == APPLIED
            values[3] = values[0] * rates[other, -1]
            for column in range(5):
                value = values[column]
                for cell in range(len(cells) if value else 0):
                    page[column, cell] += value * cells[cell]
        sums[:5, :, start:stop] = page.reshape(5, likenesses, stop - start)
        start = stop
    return sums


@kernel
def ratios(
    ads: tuple[Ints, Ints, Ints, Ints, Floats],
    first: Ints,
    end: Ints,
    past_ads: tuple[Ints, Ints, Ints, Ints, Floats],
    events: tuple[Ints, Floats, Ints, Ints],
    seen: Floats,
    rows: Ints,
    priors: Floats,
) -> Floats:
    """Measures x views, before any logarithm. `rows` and `priors` are those of `Measures`."""
    values = np.empty((rows.shape[1], len(first)), np.float32)
    for start in range(0, len(first), _AT_ONCE):
        own = slice(start, start + _AT_ONCE)
        some = ads[0][own], ads[1][own], ads[2][own], ads[3][own], ads[4][own]
        sums = tallies(some, first[own], end[own], past_ads, events, seen, m.NOTHING + 1)
        _, likenesses, views = sums.shape
        for step in range(2):  # clicks, and applications
            observed, expected = sums[m.CLICKS + 2 * step], sums[m.EXPECTED + 2 * step]
            for like in range(likenesses):
                for view in range(views):
                    readiness = (observed[0, view] + _PRIOR) / (expected[0, view] + _PRIOR)
                    usual = sums[m.USUAL + step, like, view] = expected[like, view] * readiness
                    sums[m.EXCESS + step, like, view] = observed[like, view] - usual
                for view in range(views):
                    passed = sums[m.SEEN, like, view] - sums[m.CLICKS + step, like, view]
                    sums[m.PASSED + step, like, view] = max(passed, np.float32(0))
        every = sums.reshape(-1, views)
        for measure in range(len(values)):
            top, bottom, result = (
                every[rows[0, measure]],
                every[rows[1, measure]],
                values[measure, own],
            )
            for view in range(views):
                result[view] = (top[view] + priors[0, measure]) / (
                    bottom[view] + priors[1, measure]
                )
    return values


@kernel
def weighted(
    values: Floats, is_of_same_ad: Mask, weights: Floats, logit: Floats, fit: Floats, is_known: Mask
) -> tuple[Floats, Floats]:
    """The two parts of `UserModel.moves`, for one factor."""
    taste, seen = np.zeros(len(logit)), np.zeros(len(logit))
    for measure, own in enumerate(values):
        part, weight = seen if is_of_same_ad[measure] else taste, weights[measure]
        for view in range(len(part)):
            part[view] += weight * own[view]
    for view in range(len(logit)):
        taste[view] += weights[-3] * logit[view] + weights[-2] * fit[view] + weights[-1]
        taste[view], seen[view] = taste[view] * is_known[view], seen[view] * is_known[view]
    return taste, seen


@kernel
def _compare_keys(keys: Ints, other: Ints, like: Floats) -> None:
    for trait in range(len(other)):
        key = other[trait]
        for view in range(keys.shape[1]):
            is_new_ad = (trait == 0) | (keys[0, view] != other[0])
            like[OF_TIME + trait, view] = (keys[trait, view] == key) & (key != 0) & is_new_ad


@kernel
def _compare_vectors(
    topics: Floats, other_topics: Ints, numbers: Floats, other_numbers: Ints, like: Floats
) -> None:
    row, views = len(like) - len(other_numbers) - 1, range(like.shape[1])
    cosine = like[row]
    _fill_cosines(topics, other_topics, like[OF_TIME], cosine)
    for view in views:
        near = cosine[view] * cosine[view] * (cosine[view] > 0)
        like[row - 3, view], like[row - 2, view] = near, near * near * near
        like[row - 1, view] = near * like[2, view]
    for number in range(len(other_numbers)):
        weight = np.float32(other_numbers[number])
        for view in views:
            like[row + 1 + number, view] = (
                weight * numbers[number, view] * (_ONE - like[OF_TIME, view])
            )


@kernel
def _fill_cosines(vectors: Floats, other: Ints, is_same_ad: Floats, cosines: Floats) -> None:
    """0 for the same ad, which has a likeness of its own."""
    cosines[:] = 0
    for topic in range(len(other)):
        weight = np.float32(other[topic])
        for view in range(len(cosines)):
            cosines[view] += weight * vectors[topic, view]
    for view in range(len(cosines)):
        cosines[view] *= _ONE - is_same_ad[view]


@kernel
def alike_views(topics: Ints, rows: Ints, shown: Floats, counted: int) -> tuple[Floats, Ints]:
    """The body of `interests.compared`."""
    sums, nearest = np.zeros(len(rows), np.float32), np.zeros(len(rows), np.int32)
    width, numbers = np.uint64(topics.shape[1]), topics.ravel()
    for start in range(0, len(rows) if shown.size else 0, _AT_ONCE):
        own, closest = sums[start : start + _AT_ONCE], nearest[start : start + _AT_ONCE]
        ads = np.empty(len(own) * topics.shape[1], np.float32)
        for ad in range(len(own)):
            first, to = np.uint64(rows[start + ad]) * width, np.uint64(ad) * width
            for topic in range(width):  # with unsigned indices, the loop vectorises
                ads[to + topic] = numbers[first + topic]
        products, most = shown @ ads.reshape(len(own), -1).T, np.zeros(len(own), np.float32)
        for view in range(len(shown)):
            weight = np.float32(view < counted)
            for ad in range(len(own)):
                cosine = max(products[view, ad], np.float32(0)) / _UNITS
                own[ad] += (cosine * cosine) * (cosine * cosine) * weight
                closest[ad] = max(closest[ad], np.int32(view * (cosine > most[ad])))
                most[ad] = max(most[ad], cosine)
    return sums, nearest
