"""For each view, sums over the user's past, in which an event counts by its likeness to the ad."""

import numpy as np

from clicklens.ctr.arrays import Floats, Ints
from clicklens.ctr.search.users.pasts import APPLIED, CLICKED
from clicklens.ctr.search.users.profiles import UNIT
from clicklens.threads import kernel

_HALF_LIFE = 86_400.0  # seconds, back from the user's latest event


@kernel
def tallies(
    keys: Ints,
    topics: Ints,
    numbers: Ints,
    first: Ints,
    end: Ints,
    past_keys: Ints,
    past_topics: Ints,
    past_numbers: Ints,
    rates: Floats,
    ad: Ints,
    time: Floats,
    position: Ints,
    kind: Ints,
    seen: Floats,
) -> Floats:
    traits, likenesses = keys.shape[1], keys.shape[1] + 4 + numbers.shape[1]
    sums = np.zeros((6, likenesses, len(first)), np.float32)
    values, start = np.zeros(6, np.float32), 0
    while start < len(first):
        stop = start + 1
        while stop < len(first) and first[stop] == first[start] and end[stop] == end[start]:
            stop += 1
        size = stop - start
        page_keys = keys[start:stop].T.copy()
        page_topics = topics[start:stop].T.copy().astype(np.float32) / np.float32(UNIT**2)
        page_numbers = numbers[start:stop].T.copy().astype(np.float32) / np.float32(UNIT**2)
        like, page = (
            np.ones((likenesses, size), np.float32),
            np.zeros((6, likenesses * size), np.float32),
        )
        flat, cosine = like.reshape(-1), np.empty(size, np.float32)
        for event in range(first[start], end[start]):
            other = ad[event]
            for trait in range(traits):
                key = past_keys[other, trait]
                for view in range(size):
                    like[1 + trait, view] = page_keys[trait, view] == key and key != 0
            cosine[:] = 0
            for topic in range(topics.shape[1]):
                weight = np.float32(past_topics[other, topic])
                for view in range(size):
                    cosine[view] += weight * page_topics[topic, view]
            for view in range(size):
                near = max(cosine[view], np.float32(0)) ** 2
                like[traits + 1, view] = near
                like[traits + 2, view] = near * near * near
                like[traits + 3, view] = cosine[view]
            for number in range(numbers.shape[1]):
                weight = np.float32(past_numbers[other, number])
                for view in range(size):
                    like[traits + 4 + number, view] = weight * page_numbers[number, view]
            for row in range(2, likenesses):
                for view in range(size):
                    like[row, view] *= np.float32(1) - like[1, view]
            is_view, is_click = kind[event] != APPLIED, kind[event] == CLICKED
            fading = 0.5 ** ((time[end[start] - 1] - time[event]) / _HALF_LIFE)
            values[0] = is_click
            values[1] = (
                is_view * rates[other, 0] * seen[min(max(position[event], 1), len(seen)) - 1]
            )
            values[2] = values[0] * fading
            values[3] = values[1] * fading
            values[4] = not is_view
            values[5] = is_click * rates[other, -1]
            for column in range(6):
                value = values[column]
                if value:
                    for cell in range(len(flat)):
                        page[column, cell] += value * flat[cell]
        sums[:, :, start:stop] = page.reshape(6, likenesses, size)
        start = stop
    return sums
