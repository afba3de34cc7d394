"""Jobs and views from a table in memory, read as the file that it came from would be.

No row is dropped or merged. A value that cannot be read is an error, which the caller can mend at
once. Only a job's date, such as "Just posted", is then absent with a warning, as in a file.
"""

import warnings
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from functools import cache, lru_cache
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from clicklens.errors import InvalidField
from clicklens.reading.formats.frame import Frame
from clicklens.reading.refusal import UnreadableFile
from clicklens.reading.report import rows
from clicklens.reading.schema.context import USUAL_CONTEXT, find_context, usual_context_name
from clicklens.reading.schema.headers import keys_of, zone_of
from clicklens.reading.schema.kinds import CLOSINGS, JOBS, VIEWS, FieldType, TableKind
from clicklens.reading.values import cells
from clicklens.reading.values.cells import Unit, UnreadableCell
from clicklens.settings import Settings

T = TypeVar("T")

Warn = Callable[[str], None]
IdRepair = Callable[[str], str]
"""Restores the leading zeros of an id that arrived as a number, so that 7 becomes 007."""


def jobs_from_frame(
    jobs: Any,
    names: Iterable[str],
    settings: Settings,
    repair: IdRepair = str,
    warn: Warn = warnings.warn,
) -> pa.Table:
    """`job_id`, `title`, `description`, and each of the further columns in `names`."""
    return _jobs(FrameReader(jobs, JOBS, "title", settings, warn), names, repair)


def edits_from_frame(
    jobs: Any, names: Iterable[str], settings: Settings, repair: IdRepair, warn: Warn
) -> tuple[pa.Table, dict[str, NDArray[np.bool_]]]:
    """The same for rows that may be partial, and for each column, which rows give it.

    An empty value clears its field. But in a table, a row without a title is partial, and its empty
    cells are only there because other rows fill them.
    """
    reader = FrameReader(jobs, JOBS, "job_id", settings, warn)
    table, has = _jobs(reader, names, repair), {}
    has_title = table["title"].is_valid().to_numpy()
    for name in table.column_names:
        has[name] = table[name].is_valid().to_numpy()
        for field in [one.name for one in CLOSINGS] if name == "closed_at" else [name]:
            if name != "title" and (places := reader.places.get(_key(field))):
                has[name] |= reader.frame.has_key(places[0]) if reader.frame.has_key else has_title
    return table, has


def _jobs(reader: "FrameReader", names: Iterable[str], repair: IdRepair) -> pa.Table:
    columns = {"job_id": reader.ids(repair)}
    for name in dict.fromkeys(["title", "description", *names]):
        if name == "bid":
            columns[name] = pa.array(reader.typed(name, "price"), pa.float64())
        elif name == "posted_at":
            columns[name] = pa.array(reader.typed(name, "calendar_day"), pa.date32())
        elif name == "closed_at":
            days = zip(*(reader.typed(one.name, "calendar_day") for one in CLOSINGS), strict=True)
            earliest = [min(filter(None, own), default=None) for own in days]
            columns[name] = pa.array(earliest, pa.date32())
        elif name != "job_id":
            columns[name] = reader.texts(name)
    return pa.table(columns)


def views_from_frame(
    views: Any, context: Iterable[str], day: date, settings: Settings, repair: IdRepair = str
) -> pa.Table:
    """`job_id`, `day`, `position`, `query` and the `context`. `day` fills in for a missing time."""
    reader = FrameReader(views, VIEWS, "job_id", settings)
    columns = {name: reader.texts(name) for name in (*context, "query")}
    columns["job_id"] = reader.ids(repair)
    days = reader.typed("timestamp", "local_day")
    columns["day"] = pa.array([own or day for own in days], pa.date32())
    columns["position"] = pa.array(reader.positions(), pa.int32())
    return pa.table(columns)


def viewers_from_frame(
    views: Any, settings: Settings, repair_user: IdRepair
) -> tuple[list[str | None], list[float | None]]:
    """Each view's user, and its time in seconds since 1970."""
    reader = FrameReader(views, VIEWS, "job_id", settings)
    return reader.users(repair_user), reader.typed("timestamp", "epoch")


class HistoryRow(NamedTuple):
    job_id: str | None
    user_id: str | None
    seconds: float | None
    position: int | None
    is_clicked: bool
    is_applied: bool


def history_from_frame(
    history: Any, settings: Settings, repair: IdRepair, repair_user: IdRepair
) -> list[HistoryRow]:
    """Rows as in a views file. Without a column for clicks, they would all count as passed over."""
    reader = FrameReader(history, VIEWS, "job_id", settings, name="history")
    if "applied" not in reader.places:
        reader.require("clicked")
    ids = reader.read("job_id", lambda value: _id(value, repair))
    if None in ids:
        raise InvalidField(("history", ids.index(None), "job_id"), "is missing")
    users, times = reader.users(repair_user), reader.typed("timestamp", "epoch")
    flags = (map(bool, reader.read(name, cells.as_flag)) for name in ("clicked", "applied"))
    return list(map(HistoryRow, ids, users, times, reader.positions(), *flags))


def ids_from_list(ids: Iterable[object], repair: IdRepair) -> dict[str, str | None]:
    """Maps each distinct id as it was given to that id as it would be read from a file."""
    if isinstance(ids, str | bytes) or not isinstance(ids, Iterable):
        raise InvalidField(("job_ids",), "must be a list of ids")
    read: dict[str, str | None] = {}
    for row, one in enumerate(ids.to_pylist() if hasattr(ids, "to_pylist") else ids):
        if isinstance(one, str) and one.isascii() and one == one.strip():
            read[one] = one
            continue
        try:
            read[one if isinstance(one, str) else cells.as_text(one) or ""] = _id(one, repair)
        except UnreadableCell as cause:
            raise InvalidField(("job_ids", row), str(cause)) from None
    return read


def id_as_logged(value: object, name: str, repair: IdRepair = str) -> str | None:
    """The id of a user or a search as it would be read from a log, so that 7 is "7"."""
    return _value(lambda one: _id(one, repair), value, name)


def query_as_logged(query: object) -> str:
    """The query as it would be read from a log, which is how the model learned it."""
    if not isinstance(query, str):
        raise InvalidField(("query",), "must be text")
    return _value(cells.as_text, query, "query") or ""


def context_from_mapping(
    context: Mapping[str, object], columns: Iterable[str]
) -> tuple[dict[str, str | None], list[str]]:
    """The values of those `columns` that are given, and the given names that match none."""
    if not isinstance(context, Mapping):
        raise InvalidField(("context",), "must be a dict, as in {'device': 'mobile'}")
    known: dict[str | None, str] = {_key(name): name for name in columns}
    values, unused = {}, []
    for name, value in context.items():
        if (
            column := known.get(_key(str(name))) or known.get(usual_context_name(str(name)))
        ) is None:
            unused.append(repr(name))
        else:
            values[column] = _value(cells.as_text, value, "context", name)
    return values, unused


class FrameReader:
    def __init__(
        self,
        table: Any,
        kind: TableKind,
        needed: str,
        settings: Settings,
        warn: Warn = warnings.warn,
        name: str | None = None,
    ) -> None:
        """`name` is what the caller calls the table, if not by its kind."""
        self.name, self.settings, self._warn = name or kind.name, settings, warn
        self._dates = {one.name for one in kind.optional if one.type is FieldType.MOMENT}
        self.frame = Frame.of(table, self.name)
        chosen = tuple(settings.columns_for(kind.name).items())
        self.places = _places(kind, tuple(self.frame.header), chosen)
        self.require(needed)

    def require(self, field: str) -> None:
        if _key(field) not in self.places and (self.frame.length or self.frame.header):
            found = ", ".join(repr(name[:40]) for name in self.frame.header[:30]) or "none"
            raise InvalidField(
                (self.name,),
                f"has no column for {field}. Its columns are {found}. "
                f"Rename the right one, or name it in the setting columns.{field}",
            )

    def read(self, name: str, convert: Callable[[Any], T | None]) -> list[T | None]:
        """A column's converted values; all None if the frame lacks it."""
        places = self.places.get(_key(name))
        if not places:
            return [None] * self.frame.length
        if len(places) > 1:
            raise InvalidField(
                (self.name,),
                f"has two columns called {self.frame.header[places[0]]!r}, so either may be "
                f"{name}. Rename or remove one",
            )
        converted: list[T | None] = []
        faults = {}
        for row, cell in enumerate(self.frame.cells(places[0])):
            try:
                converted.append(convert(cell))
            except UnreadableCell as cause:
                converted.append(None)
                faults[row] = cause
        self._report(name, faults)
        return converted

    def _report(self, name: str, faults: Mapping[int, UnreadableCell]) -> None:
        """`faults` has the rows whose value cannot be read."""
        if not faults:
            return
        error = InvalidField((self.name, min(faults), name), str(faults[min(faults)]))
        if name not in self._dates:
            raise error
        self._warn(f"{error} Read {rows(len(faults))} without {name}.")

    def texts(self, name: str) -> pa.Array:
        return pa.array(self.read(name, cells.as_text), pa.string())

    def ids(self, repair: IdRepair) -> pa.Array:
        return pa.array(self.read("job_id", lambda value: _id(value, repair)), pa.string())

    def users(self, repair: IdRepair) -> list[str | None]:
        once_each = cache(repair)
        return self.read("user_id", lambda value: _id(value, once_each))

    def positions(self) -> list[int | None]:
        return self.read("position", lambda cell: cells.as_position(cell, self.settings))

    def typed(self, name: str, unit: Unit) -> list[Any]:
        """A column of prices, or of moments."""
        if not (places := self.places.get(_key(name))):
            return [None] * self.frame.length
        settings, is_date = self.settings, unit == "calendar_day"
        zone = zone_of(self.frame.header[places[0]], settings)
        values: list[Any]
        if unit == "price":
            values = self.read(name, lambda cell: cells.as_price(cell, settings))
        elif unit == "epoch":
            values = self.read(name, lambda cell: cells.as_seconds(cell, settings, zone))
        else:
            values = self.read(
                name, lambda cell: cells.as_day(cell, settings, zone, is_date=is_date)
            )
        if not (texts := {text for text in values if isinstance(text, str)}):
            return values
        try:
            spelled = cells.parse_spellings(texts, unit, settings, zone)
        except UnreadableFile as cause:
            raise InvalidField((self.name, name), f"is unclear: {cause}") from None
        values = [spelled.get(cell) if isinstance(cell, str) else cell for cell in values]
        faults = {row: cell for row, cell in enumerate(values) if isinstance(cell, UnreadableCell)}
        self._report(name, faults)
        return [None if row in faults else cell for row, cell in enumerate(values)]


def _value(convert: Callable[[object], T], value: object, *field: str) -> T:
    try:
        return convert(value)
    except UnreadableCell as cause:
        raise InvalidField(field, str(cause)) from None


def _id(value: object, repair: IdRepair) -> str | None:
    text = cells.as_id(value)
    return repair(text) if text and not isinstance(value, str) else text


def _key(header: str) -> str:
    return keys_of(header)[0]


@lru_cache(maxsize=64)
def _places(
    kind: TableKind, header: tuple[str, ...], chosen: tuple[tuple[str, str], ...]
) -> dict[str, list[int]]:
    """The columns that may hold each field, and each other column under its key."""
    fields, renamed = kind.match(header, dict(chosen)), kind.renamed(header, dict(chosen))
    header = tuple(renamed.get(at, name) for at, name in enumerate(header))
    # pandas reads a file's second "title" as "title.1".
    keys = [
        _key(name[:-2] if name.endswith(".1") and name[:-2] in header else name) for name in header
    ]
    reserved = {_key(field.name) for field in kind.fields}
    places: dict[str, list[int]] = {}
    inner_keys = [keys_of(name)[1] for name in header] if kind.keeps_context else []
    for at, key in (*enumerate(keys), *enumerate(inner_keys)):
        if (at in renamed or at not in fields.values()) and key not in reserved:
            places.setdefault(key, [at])
    if kind.keeps_context:
        for name, found in find_context(header, USUAL_CONTEXT).items():
            places.setdefault(name, [header.index(found)])
    for name, place in fields.items():
        is_chosen = header.count(dict(chosen).get(name, "")) == 1
        namesakes = [at for at, key in enumerate(keys) if key == keys[place]]
        places[_key(name)] = [place] if is_chosen else namesakes
    return places
