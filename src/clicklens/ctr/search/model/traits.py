"""Traits: the categorical features of ads and searches, whose values each have an effect.

A trait is rows x keys. Most have one key to a row; the title's words have several.
"""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from clicklens.ctr.arrays import Floats, Ints
from clicklens.ctr.data.copies import plain_value, repost_keys
from clicklens.ctr.data.jobs import Jobs, once_per_job
from clicklens.ctr.search.matching.accents import unaccented
from clicklens.ctr.search.matching.keys import keys_of, level_keys, odd
from clicklens.ctr.search.views import Labels, Views, query_words
from clicklens.ctr.text.words import Keys
from clicklens.threads import lazy_kernel

TITLE_WORDS, PLACE_WORDS = 6, 8
SEARCHERS_PLACE = "location"
"""The column of context that says where the searcher is."""
_DEPTHS = np.array([2, 4, 7, 11, 21])  # the first position of each band below the top
_DEEPEST = 50


def column(name: str) -> str:
    """The trait of a column of the jobs file. The prefix keeps users' names apart from ours."""
    return f"column {name}"


def is_column(trait: str) -> bool:
    return trait.startswith(column(""))


def context(name: str) -> str:
    return f"context {name}"


@once_per_job
def job_keys(jobs: Jobs) -> Keys:
    ids = jobs.column("job_id").cast(pa.string()).fill_null("").to_pylist()
    return keys_of("job", [f"id {one}" for one in ids])


def of_ads(jobs: Jobs, categories: Iterable[str]) -> dict[str, Keys]:
    """`ad` is shared by reposts of one text; a job without text is an ad of its own."""
    title = jobs.field("title").text.compact()
    word_keys = np.append(keys_of("title word", title.vocabulary.words), np.uint64(0))
    places = title.offsets[:-1, None] + np.arange(TITLE_WORDS)
    tokens = np.append(title.tokens, -1)[np.where(places < title.offsets[1:, None], places, -1)]
    title_words = word_keys[tokens]
    traits = {
        "job": job_keys(jobs)[:, None],
        "ad": odd(repost_keys(jobs))[:, None],
        "title": odd(title.keys)[:, None],
        "title word": title_words,
    }
    for name in dict.fromkeys(["employer", *categories]):
        numbers, values = jobs.category(name)
        keys = keys_of(column(name), [*(plain_value(value) for value in values), ""])
        traits[column(name)] = keys[numbers, None]
    return traits


def of_searches(views: Views, context_columns: Iterable[str]) -> dict[str, Keys]:
    queries = [" ".join(query_words(query)) or query.strip() for query in views.query.values]
    first = int(views.day.min()) if len(views.day) else 0
    days = keys_of("day", [str(day) for day in range(first, views.day.max(initial=first) + 1)])
    below_top = np.where(views.position > 1, np.minimum(views.position, _DEEPEST), -1)
    traits = {
        "query": keys_of("query", queries)[views.query.codes, None],
        "day": days[views.day - first, None],
        "weekday": levels("weekday", 7, views.day % 7),
        "position": levels("position", _DEEPEST + 1, below_top),
        "depth": bands("depth", _DEPTHS, views.position),
    }
    for name in context_columns:
        labels = views.context.get(name) or Labels.one(None)
        traits[context(name)] = context_keys(name, labels.values)[labels.codes, None]
    return traits


def context_keys(name: str, values: Iterable[str]) -> Keys:
    """Having no value is a value too: such views may have a rate of their own."""
    return keys_of(context(name), [f"is {plain_value(value.strip())}" for value in values])


def place_words(jobs: Jobs, columns: Iterable[str]) -> Keys:
    """Jobs x the first words of each of these columns."""
    by_column = [np.zeros((len(jobs), 0), np.uint64)]
    for numbers, values in map(jobs.category, columns):
        by_column.append(_place_keys([*values, ""])[numbers])
    return np.hstack(by_column)


def same_place(of_jobs: Keys, views: Views) -> Keys:
    """Whether none, some or all of the words of the searcher's location are in the job's.

    Unlike the pair of the two values, this carries over to places that the logs have not shown.
    """
    labels = views.context.get(SEARCHERS_PLACE) or Labels.one(None)
    return levels("same place", 3, _held(_place_keys(labels.values)[labels.codes], of_jobs))


@lazy_kernel
def _held(asked: Keys, of_jobs: Keys) -> Ints:
    """-1 if either has no place. `asked` has a row for each job, or one for all."""
    level = np.full(len(of_jobs), -1)
    for row, own in enumerate(of_jobs):
        count = held = 0
        for word in asked[row % len(asked)]:
            count, held = count + (word > 0), held + (word > 0 and word in own)
        if count and own.any():
            level[row] = (held > 0) + (held == count)
    return level


def _place_keys(places: list[str]) -> Keys:
    rows = [[*query_words(place), *[""] * PLACE_WORDS][:PLACE_WORDS] for place in places]
    keys = keys_of("place", [unaccented(word) for row in rows for word in row]).reshape(
        len(places), -1
    )
    return keys[:, : max(keys.any(axis=0).sum(), 1)]


def levels(kind: str, count: int, level: Ints) -> Keys:
    return level_keys(kind, count)[level, None]


def bands(kind: str, edges: Floats | Ints, values: Floats | Ints) -> Keys:
    """A key for the last of the `edges` that each value reaches; none for a lower value or NaN."""
    return levels(kind, len(edges), (values[:, None] >= edges).sum(axis=1) - 1)
