"""Whether a table of users and items holds ratings or implicit feedback, and in which columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from duckdb import DuckDBPyConnection

from clicklens.reading.formats.header import IS_DATA, HeaderScorer
from clicklens.reading.formats.raw_table import Projection, RawTable
from clicklens.reading.refusal import UnreadableFile
from clicklens.reading.schema.kinds import INTERACTIONS, RATINGS
from clicklens.reading.schema.mapping import ColumnMap, header_scorer
from clicklens.reading.values.numerals import is_missing, is_number
from clicklens.settings import Settings
from clicklens.sql import query

_SAMPLE_ROWS = 200
# An epoch or a date as digits alone, a date with separators, or a time of day.
_TIME = re.compile(
    r"^\d{8,}(\.\d*)?$|^\d\.\d+e\+?(0?[89]|1\d)$|\d[-/. ]\w+[-/., ]+\d|\d:\d\d", re.I
)
_ID_HEADER = re.compile(r"^$|^index$|^unnamed|(\b|_)id$|(?-i:[a-z](Id|ID)$)", re.I)


def pair_header_scorer(settings: Settings) -> HeaderScorer:
    """Ids need not be numbers, so the digit in a first row such as `u1,A` marks it as data."""
    count_fields = header_scorer([RATINGS], settings)

    def score_header(row: Sequence[str]) -> int:
        return count_fields(row) or (IS_DATA if re.search(r"\d", "".join(row)) else 0)

    return score_header


@dataclass(frozen=True)
class FeedbackColumns:
    """Finds the columns of one table. `feedback` is as in the setting recsys.feedback."""

    connection: DuckDBPyConnection
    raw: RawTable
    settings: Settings
    feedback: str

    def find(self) -> ColumnMap:
        places = self._by_header() if self.raw.has_header else self._by_place()
        rating, count = places.pop("rating", None), places.pop("count", None)
        is_rated = self.feedback == "ratings" or (self.feedback == "auto" and rating is not None)
        first, second = (rating, count) if is_rated else (count, rating)
        if (value := second if first is None else first) is not None:
            places["rating" if is_rated else "count"] = value
        is_rated &= value is not None
        return ColumnMap(RATINGS if is_rated else INTERACTIONS, self.raw.header, places)

    def pairs(self) -> ColumnMap:
        """User and item alone."""
        places = self._named() if self.raw.has_header else self._by_place()
        return ColumnMap(INTERACTIONS, self.raw.header, {n: places[n] for n in ("user", "item")})

    def _named(self) -> dict[str, int]:
        columns, header = self.settings.columns_for("ratings"), self.raw.header
        if len(header) == 2 and not INTERACTIONS.match(header, columns):
            raise UnreadableFile(
                f"its first row, {header[0]!r} and {header[1]!r}, may be a header or a pair. Start "
                "the file with the header user,item, or set columns.user and columns.item."
            )
        places = dict(ColumnMap.of(INTERACTIONS, self.raw, columns).places)
        if "rating" in RATINGS.match(header, columns) and "count" not in columns:
            places |= ColumnMap.of(RATINGS, self.raw, columns).places
        return places

    def _by_header(self) -> dict[str, int]:
        """A column of numbers under an unknown name may be the ratings, so it is not ignored."""
        places = self._named()
        others = [
            place
            for place, name in enumerate(self.raw.header)
            if place not in places.values() and not _ID_HEADER.search(name)
        ]
        if {"rating", "count"} & set(places) or not others or self.feedback == "implicit":
            return places
        for place, cells in self._sample(others).items():
            if _are_times(cells):
                places.setdefault("timestamp", place)
            elif 2 * sum(map(is_number, cells)) > len(cells):
                name = self.raw.header[place]
                raise UnreadableFile(
                    f"it has no column called rating or count, but {name!r} holds numbers. Say "
                    f"what they are, with --set columns.rating={name} or columns.count={name}, "
                    "or ignore them with recsys.feedback=implicit."
                )
        if unread := [self.raw.header[place] for place in others if place not in places.values()]:
            self.raw.facts.notes.append(
                "It has no rating, so each row counts as one use of an item, whatever stands under "
                f"{', '.join(map(repr, unread))}."
            )
        return places

    def _by_place(self) -> dict[str, int]:
        """User, item, and then a rating or count, a time, or both."""
        width = len(self.raw.header)
        if not 2 <= width <= 4:
            return self._named()  # which refuses it, and asks for a header
        names = ["user", "item", "rating", "timestamp"]
        if width > 2 and _are_times(self._sample([2])[2]):
            names[2:] = "timestamp", "rating"
        return {name: place for place, name in enumerate(names[:width])}

    def _sample(self, places: list[int]) -> dict[int, list[str]]:
        """The filled cells at the top of these columns."""
        cells = f"[{', '.join(self.raw.cells[place] for place in places)}] as cells"
        self.raw.stage(self.connection, Projection(cells, "cells", {}))
        found = self.connection.execute(query("reading/number_sample"), {"limit": _SAMPLE_ROWS})
        rows = [row for _, row in found.fetchall()]
        return {
            place: [row[n] for row in rows if not is_missing(row[n])]
            for n, place in enumerate(places)
        }


def _are_times(cells: list[str]) -> bool:
    return 2 * sum(bool(_TIME.search(cell)) for cell in cells) > len(cells)
