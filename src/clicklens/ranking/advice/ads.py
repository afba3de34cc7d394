"""What the advice reads of ads: their columns, and how much the models like their wording."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from clicklens.ctr.ad.model.parts import WORDING, logit_parts
from clicklens.ctr.arrays import Floats
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.features.numbers import NumberColumn, NumberGroup
from clicklens.ctr.search.model.search_model import PreparedAds
from clicklens.ranking.ad_index import AdIndex, Selection
from clicklens.ranking.ads import RatedAds

Rate = Callable[[list[dict[str, str]]], RatedAds]
"""Scores edited ads. Each row has a `job_id`, and the fields that change."""


def jobs_of(ads: Selection) -> Jobs:
    """A ranker that an earlier release stored has only ids and titles."""
    if ads.ads.jobs is not None:
        return replace(ads.ads.jobs.take(ads.rows))  # a copy, or keys are made for the whole board
    names = ads.ads.names.take(ads.rows)
    return Jobs.of(names.append_column("description", pa.nulls(len(names), pa.string())))


def texts_of(ads: Sequence[Selection], name: str) -> list[str | None]:
    """The title, or another column."""
    texts: list[str | None] = []
    for one in ads:
        if name == "title":
            texts += one.ads.names[name].take(one.rows).to_pylist()
        elif one.ads.jobs is None:
            texts += [None] * len(one.rows)
        else:
            texts += one.ads.jobs.column(name).take(one.rows).cast(pa.string()).to_pylist()
    return texts


def count_of(ads: Sequence[Selection]) -> int:
    return sum(len(one.rows) for one in ads)


def sample_of(ads: Sequence[Selection], about: int) -> list[Selection]:
    """Evenly spaced ones, and so the same each time."""
    step = max(1, -(-count_of(ads) // about))
    return [replace(one, rows=one.rows[::step], places=one.places[::step]) for one in ads]


def number_columns(index: AdIndex) -> dict[str, NumberColumn]:
    """The numbers that either model reads, such as the salary."""
    searched = index.search_model.features.numbers if index.search_model else []
    groups = [*index.ad_model.features.groups, *searched]
    return {group.name: group.column for group in groups if isinstance(group, NumberGroup)}


def appeal_of_wording(index: AdIndex, ads: Selection) -> Floats:
    """The part of a click's logit that is due to the words alone.

    An edit also changes the ad's record, and how much of the title a query covers. Neither says
    anything about the word that was added or dropped.
    """
    if isinstance(prepared := ads.ads.searchable, PreparedAds):
        terms = prepared.terms[0]
        is_wording = np.array(terms.part_names) == WORDING
        appeal: Floats = terms.parts[ads.rows][:, is_wording].sum(axis=1)
        return appeal
    return logit_parts(index.ad_model, jobs_of(ads))[:, 0]


def all_of(ads: RatedAds) -> Selection:
    rows = np.arange(len(ads.bid))
    return Selection(ads, rows, rows)
