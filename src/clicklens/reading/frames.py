"""Jobs and views from a table in memory, read as the file that it came from would be.

No row is dropped or merged. A value that is needed and cannot be read is an error.
"""

from collections.abc import Callable, Iterable, Mapping
from datetime import date
from functools import lru_cache
from typing import Any, TypeVar

import pyarrow as pa

from clicklens.errors import InvalidField
from clicklens.reading.formats.frame import Frame
from clicklens.reading.refusal import UnreadableFile
from clicklens.reading.schema.headers import keys_of, zone_of
from clicklens.reading.schema.kinds import JOBS, VIEWS, FieldType, TableKind
from clicklens.reading.values import cells
from clicklens.reading.values.cells import UnreadableCell
from clicklens.settings import Settings

T = TypeVar("T")

IdRepair = Callable[[str], str]
"""Restores the leading zeros of an id that arrived as a number, so that 7 becomes 007."""


def jobs_from_frame(
    jobs: Any, names: Iterable[str], settings: Settings, repair: IdRepair = str
) -> pa.Table:
    """`job_id`, `title`, `description`, and each of the further columns in `names`."""
    reader = FrameReader(jobs, JOBS, "title", settings)
    columns = {"job_id": reader.ids(repair)}
    for name in dict.fromkeys(["title", "description", *names]):
        if name == "bid":
            columns[name] = pa.array(reader.typed(name, FieldType.PRICE), pa.float64())
        elif name in ("posted_at", "closed_at"):
            columns[name] = pa.array(reader.typed(name, FieldType.MOMENT), pa.date32())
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
    days = reader.typed("timestamp", FieldType.MOMENT)
    columns["day"] = pa.array([own or day for own in days], pa.date32())
    positions = reader.read("position", lambda cell: cells.as_position(cell, settings))
    columns["position"] = pa.array(positions, pa.int32())
    return pa.table(columns)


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


def id_as_logged(value: object, name: str) -> str | None:
    """The id of a user or a search as it would be read from a log, so that 7 is "7"."""
    return _value(cells.as_id, value, name)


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
    known, values, unused = {_key(name): name for name in columns}, {}, []
    for name, value in context.items():
        if (column := known.get(_key(str(name)))) is None:
            unused.append(repr(name))
        else:
            values[column] = _value(cells.as_text, value, "context", name)
    return values, unused


class FrameReader:
    def __init__(self, table: Any, kind: TableKind, needed: str, settings: Settings) -> None:
        frame = Frame.of(table, kind.name)
        self.frame, self.kind, self.settings = frame, kind, settings
        chosen = tuple(settings.columns_for(kind.name).items())
        self.places = _places(kind, tuple(frame.header), chosen)
        if _key(needed) not in self.places and (frame.length or frame.header):
            found = ", ".join(repr(name[:40]) for name in frame.header[:30]) or "none"
            raise InvalidField(
                (kind.name,),
                f"has no column for {needed}. Its columns are {found}. "
                f"Rename the right one, or name it in the setting columns.{needed}",
            )

    def read(self, name: str, convert: Callable[[Any], T | None]) -> list[T | None]:
        """A column's converted values; all None if the frame lacks it."""
        places = self.places.get(_key(name))
        if not places:
            return [None] * self.frame.length
        if len(places) > 1:
            raise InvalidField(
                (self.kind.name,),
                f"has two columns called {self.frame.header[places[0]]!r}, so either may be "
                f"{name}. Rename or remove one",
            )
        converted: list[T | None] = []
        try:
            converted.extend(map(convert, self.frame.cells(places[0])))
        except UnreadableCell as cause:
            raise InvalidField((self.kind.name, len(converted), name), str(cause)) from None
        return converted

    def texts(self, name: str) -> pa.Array:
        return pa.array(self.read(name, cells.as_text), pa.string())

    def ids(self, repair: IdRepair) -> pa.Array:
        return pa.array(self.read("job_id", lambda value: _id(value, repair)), pa.string())

    def typed(self, name: str, type_: FieldType) -> list[Any]:
        """A column of prices, or the days of a column of moments."""
        if not (places := self.places.get(_key(name))):
            return [None] * self.frame.length
        settings, is_date = self.settings, name != "timestamp"
        zone = zone_of(self.frame.header[places[0]], settings)
        values: list[Any]
        if type_ is FieldType.PRICE:
            values = self.read(name, lambda cell: cells.as_price(cell, settings))
        else:
            values = self.read(
                name, lambda cell: cells.as_day(cell, settings, zone, is_date=is_date)
            )
        if not (texts := {text for text in values if isinstance(text, str)}):
            return values
        try:
            spelled = cells.parse_spellings(texts, type_, settings, zone, is_date=is_date)
        except UnreadableFile as cause:
            raise InvalidField((self.kind.name, name), f"is unclear: {cause}") from None
        values = [spelled.get(cell) if isinstance(cell, str) else cell for cell in values]
        for row, value in enumerate(values):
            if isinstance(value, UnreadableCell):
                raise InvalidField((self.kind.name, row, name), str(value))
        return values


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
    # pandas reads a file's second "title" as "title.1".
    keys = [
        _key(name[:-2] if name.endswith(".1") and name[:-2] in header else name) for name in header
    ]
    fields = kind.match(header, dict(chosen))
    reserved = {_key(field.name) for field in kind.fields}
    places: dict[str, list[int]] = {}
    inner_keys = [keys_of(name)[1] for name in header] if kind.keeps_context else []
    for at, key in (*enumerate(keys), *enumerate(inner_keys)):
        if at not in fields.values() and key not in reserved:
            places.setdefault(key, [at])
    for name, place in fields.items():
        is_chosen = header.count(dict(chosen).get(name, "")) == 1
        namesakes = [at for at, key in enumerate(keys) if key == keys[place]]
        places[_key(name)] = [place] if is_chosen else namesakes
    return places
