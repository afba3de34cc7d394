"""Logged pages of results, with the positions that a model's order would give their ads."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection

from clicklens.ctr.arrays import Floats, Ints, Mask
from clicklens.ranking.variants import CONTROL, MODEL
from clicklens.sql import query

MOST_PAGES = 10_000
"""Of a day's pages with a click, and of those without."""


@dataclass(frozen=True)
class PageCounts:
    """Each count is a part of the one before."""

    with_several_ads: int = 0
    with_positions: int = 0


@dataclass(frozen=True)
class Pages:
    """A row for each ad on each page, sorted by page and position."""

    page: Ints
    user: Ints
    """Equal for the pages of one user. A page without a user has a number of its own."""
    weight: Floats
    """How many pages this one stands for. It is above 1 in a sample."""
    position: Ints
    is_clicked: Mask
    is_applied: Mask
    bid: Floats
    chance: Floats
    """The model's chance of a click, if the ad is seen."""
    moved: Ints
    """The ad's position in the model's order. The ads are dealt to the page's own positions."""

    @classmethod
    def concatenate(cls, parts: Sequence["Pages"]) -> "Pages":
        """Each part numbers its own pages."""
        columns = {
            field.name: np.concatenate([getattr(part, field.name) for part in parts])
            for field in fields(cls)
        }
        firsts = np.concatenate([np.diff(part.page, prepend=-1) > 0 for part in parts])
        return cls(**columns | {"page": firsts.cumsum() - 1})

    def take(self, rows: Ints | Mask) -> "Pages":
        return Pages(*(getattr(self, field.name)[rows] for field in fields(self)))

    def total(self, values: Floats | Mask) -> Floats:
        """For each row, the sum of the values on its page."""
        return np.bincount(self.page, values).astype(float)[self.page]

    def above(self, values: Floats | Mask) -> Floats:
        """For each row, the sum of the values in the earlier rows of its page."""
        before = np.cumsum(values, dtype=float) - values
        sums: Floats = before - before[self._tops]
        return sums

    def below(self, values: Floats | Mask) -> Floats:
        return self.total(values) - self.above(values) - values

    @cached_property
    def _tops(self) -> Ints:
        """For each row, the first row of its page."""
        return np.searchsorted(self.page, self.page)

    def share_in_order(self) -> float:
        """The share of neighbouring ads that the model would leave the same way round."""
        is_pair = self.page[1:] == self.page[:-1]
        return float(np.mean((self.moved[1:] >= self.moved[:-1])[is_pair]))


def sample_pages(day: DuckDBPyConnection) -> tuple[PageCounts, pa.Table]:
    """From one day's `page_views`: the counts of pages, and the rows of ctr/sampled_pages.sql."""
    totals = f"create temporary table page_totals as {query('ctr/page_totals')}"
    day.execute(totals, {"control": CONTROL, "model": MODEL})
    [counts] = day.execute(query("ctr/page_counts")).fetchall()
    rows = day.sql(query("ctr/sampled_pages"), params={"most_pages": MOST_PAGES})
    return PageCounts(*counts), rows.to_arrow_table()


def moved_positions(position: Ints, order: Ints) -> Ints:
    """`position` is sorted within each page, and `order` is what `in_order` gave for the rows."""
    moved = np.empty_like(position)
    moved[order] = position
    return moved
