"""Whether a table of users and items holds ratings or implicit feedback, and in which columns."""

import re
from collections.abc import Sequence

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


def feedback_columns(
    connection: DuckDBPyConnection, raw: RawTable, settings: Settings, feedback: str
) -> ColumnMap:
    """`feedback` is as in the setting recsys.feedback."""
    places = _places(connection, raw, settings)
    if raw.has_header and feedback != "implicit" and not {"rating", "count"} & set(places):
        _check_other_columns(connection, raw, places)
    is_rated = feedback == "ratings" or (feedback == "auto" and "rating" in places)
    # If the wanted one of these columns is missing, the other is read in its place.
    wanted, other = ("rating", "count") if is_rated else ("count", "rating")
    if found := [places.pop(name) for name in (wanted, other) if name in places]:
        places[wanted] = found[0]
    return ColumnMap(RATINGS if "rating" in places else INTERACTIONS, raw, places)


def pair_columns(connection: DuckDBPyConnection, raw: RawTable, settings: Settings) -> ColumnMap:
    """User and item alone."""
    places = _places(connection, raw, settings)
    return ColumnMap(INTERACTIONS, raw, {name: places[name] for name in ("user", "item")})


def _places(connection: DuckDBPyConnection, raw: RawTable, settings: Settings) -> dict[str, int]:
    """Without a header, the columns are user, item, and then a rating or count, a time, or both."""
    columns, header = settings.columns_for("ratings"), raw.header
    if not raw.has_header and 2 <= len(header) <= 4:
        names = ["user", "item", "rating", "timestamp"]
        if len(header) > 2 and _are_times(_sample(connection, raw, [2])[2]):
            names[2:] = "timestamp", "rating"
        return {name: place for place, name in enumerate(names[: len(header)])}
    if len(header) == 2 and not INTERACTIONS.match(header, columns):
        raise UnreadableFile(
            f"its first row, {header[0]!r} and {header[1]!r}, may be a header or a pair. Start "
            "the file with the header user,item, or set columns.user and columns.item."
        )
    places = dict(ColumnMap.of(INTERACTIONS, raw, columns).places)
    if "rating" in RATINGS.match(header, columns) and "count" not in columns:
        places |= ColumnMap.of(RATINGS, raw, columns).places
    return places


def _check_other_columns(
    connection: DuckDBPyConnection, raw: RawTable, places: dict[str, int]
) -> None:
    """Refuse numbers under an unknown name, as they may be ratings. Add times to `places`."""
    others = [
        place
        for place, name in enumerate(raw.header)
        if place not in places.values() and not _ID_HEADER.search(name)
    ]
    if not others:
        return
    for place, cells in _sample(connection, raw, others).items():
        if _are_times(cells):
            places.setdefault("timestamp", place)
        elif 2 * sum(map(is_number, cells)) > len(cells):
            name = raw.header[place]
            raise UnreadableFile(
                f"it has no column called rating or count, but {name!r} holds numbers. Say "
                f"what they are, with --set columns.rating={name} or columns.count={name}, "
                "or ignore them with recsys.feedback=implicit."
            )
    if unread := [raw.header[place] for place in others if place not in places.values()]:
        raw.facts.notes.append(
            "It has no rating, so each row counts as one use of an item, whatever stands under "
            f"{', '.join(map(repr, unread))}."
        )


def _sample(
    connection: DuckDBPyConnection, raw: RawTable, places: list[int]
) -> dict[int, list[str]]:
    """The filled cells at the top of these columns."""
    raw.stage(connection, Projection(f"[{', '.join(raw.cells[at] for at in places)}] as cells"))
    rows = connection.execute(query("reading/number_sample"), {"limit": _SAMPLE_ROWS}).fetchall()
    return {
        place: [cells[n] for _, cells in rows if not is_missing(cells[n])]
        for n, place in enumerate(places)
    }


def _are_times(cells: list[str]) -> bool:
    return 2 * sum(bool(_TIME.search(cell)) for cell in cells) > len(cells)
