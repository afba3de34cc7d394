"""An ad that comes with a call updates just the fields that it has. The rest are the board's."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa

from clicklens.ctr.arrays import Ints, Mask
from clicklens.ctr.data.jobs import Jobs, Texts
from clicklens.ctr.text.tokeniser import Field
from clicklens.ranking.ad_index import AdIndex


def completed(
    index: AdIndex, jobs: Jobs, is_active: Mask, has: Mapping[str, Mask]
) -> tuple[Jobs, Mask]:
    """The whole ads, and whether each is active. `has` says, by field, which rows give it."""
    for one in index.select(jobs.ids.to_pylist(), None):
        if one.ads is not index.unknown and one.ads.jobs:
            jobs = _filled(jobs, one.ads.jobs.take(one.rows), one.places, has)
            # A row with a title stands for an open ad, unless it says when the ad closed.
            is_silent = ~(has["title"] | has["closed_at"])[one.places]
            is_active[one.places[is_silent]] = one.ads.is_active[one.rows[is_silent]]
    return jobs, is_active


def _filled(jobs: Jobs, known: Jobs, places: Ints, has: Mapping[str, Mask]) -> Jobs:
    """`known` holds the board's version of the jobs at these `places`."""

    def rows(name: str) -> Ints | None:
        """Of `jobs` followed by `known`. None if no row lacks the field."""
        chosen, lacks = np.arange(len(jobs)), ~has[name][places]
        chosen[places[lacks]] = len(jobs) + np.flatnonzero(lacks)
        return chosen if lacks.any() else None

    def column(name: str, own: pa.ChunkedArray, other: pa.ChunkedArray) -> pa.ChunkedArray:
        if (chosen := rows(name)) is None:
            return own
        return pa.chunked_array([*own.chunks, *other.cast(own.type).chunks]).take(chosen)

    def field(name: str, own: Field, other: Field) -> Field:
        if (chosen := rows(name)) is None:
            return own
        return Field.concatenate([own, replace(other, text=other.text.compact())]).take(chosen)

    names, own, other = jobs.attributes.column_names, jobs.texts, known.texts
    attributes = {name: column(name, jobs.column(name), known.column(name)) for name in names}
    texts = Texts(
        pa.table({"title": column("title", jobs.titles, known.titles)}),
        field("title", own.title, other.title),
        field("description", own.body, other.body),
    )
    return Jobs(pa.table(attributes), texts, jobs.cache)
