"""Which column of one file holds each field."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from clicklens.reading.formats.header import COMPLETE, HeaderScorer, looks_like_data
from clicklens.reading.formats.raw_table import RawTable, literal
from clicklens.reading.refusal import UnreadableFile
from clicklens.reading.schema.context import USUAL_CONTEXT, find_context
from clicklens.reading.schema.headers import DATE_FOLDER, inner_name, plain_name
from clicklens.reading.schema.kinds import EVENT_KINDS, SchemaField, TableKind
from clicklens.reading.schema.layouts import header_with_layout
from clicklens.settings import Settings


def header_scorer(kinds: Sequence[TableKind], settings: Settings) -> HeaderScorer:
    """Scores a row as the header of whichever of these kinds it fits best."""
    columns = {kind: settings.columns_for(kind.name) for kind in kinds}

    def count_fields(row: Sequence[str]) -> int:
        header = header_with_layout(row, settings)
        matches = ((kind, kind.match(header, columns[kind])) for kind in kinds)
        return max(
            len(places) + (COMPLETE if len(places) > 1 and not kind.missing(places) else 0)
            for kind, places in matches
        )

    return count_fields


def missing_column_error(kind: TableKind, missing: Sequence[str], raw: RawTable) -> UnreadableFile:
    cause = f"it has no column for {' or '.join(missing)}, which a table of {kind.name} needs"
    if len(raw.header) == 1:
        return UnreadableFile(
            f"{cause}: each row is a single cell. Check the separator and the quotes."
        )
    if not raw.has_header or looks_like_data(raw.header):
        needed = ", ".join(field.name for field in kind.required)
        return UnreadableFile(
            f"{cause}, and seems to have no header. Add a first row such as: {needed}"
        )
    found = ", ".join(repr(name[:40]) for name in raw.header[:30])
    options = " ".join(f"--set columns.{name}=HEADER" for name in missing)
    own = f" For a header that only {kind.name} have, use columns_by_kind.{kind.name}."
    return UnreadableFile(
        f"{cause}. Its columns are {found}. Name yours under columns in clicklens.yaml, or with "
        f"{options}.{own * (kind.name in EVENT_KINDS)}"
    )


@dataclass(frozen=True)
class ColumnMap:
    kind: TableKind
    raw: RawTable
    places: Mapping[str, int]  # each field's index in `header`
    context_columns: Sequence[str] = ()
    renamed: Mapping[int, str] | None = None  # as `TableKind.renamed` gives it

    @classmethod
    def of(
        cls, kind: TableKind, raw: RawTable, columns: Mapping[str, str], context: Sequence[str] = ()
    ) -> "ColumnMap":
        header, places = raw.names, kind.match(raw.names, columns)
        if missing := kind.missing(places):
            raise missing_column_error(kind, missing, raw)
        names = [plain_name(name) for name in header]
        for name, place in places.items():
            is_chosen = header.count(columns.get(name, "")) == 1
            if names.count(names[place]) > 1 and not is_chosen:
                raise UnreadableFile(
                    f"two columns are called {header[place]!r}, so either may be {name}. "
                    "Rename or remove one."
                )
        return cls(kind, raw, places, context, kind.renamed(header, columns))

    @cached_property
    def header(self) -> list[str]:
        return self.raw.names

    @property
    def fields(self) -> list[SchemaField]:
        """The fields that the file has."""
        return [field for field in self.kind.fields if field.name in self.places]

    @property
    def headers(self) -> dict[str, str]:
        """What the file calls each field."""
        headers = {name: " or ".join(self._origins(place)) for name, place in self.places.items()}
        if (day := self._day_place) is not None:
            headers["timestamp"] = f"{self.header[day]} + {headers['timestamp']}"
        return headers

    @property
    def others(self) -> dict[int, str]:
        """The file's own columns that no field is read from."""
        used = {*self.places.values(), self._day_place}
        origins = self.raw.origins
        # A layout of jobs also adds columns that are no fields, such as `salary`.
        extras = origins.keys() - {field.name for field in self.kind.fields}
        extras = extras if self.kind.keeps_extras else set()
        read = {*extras, *(self.header[at] for at in self.places.values())}
        inputs = {name for column in read for name in origins.get(column, ())}
        hidden = {"", *origins, *inputs} - extras
        others = {at: name for at, name in enumerate(self.header) if at not in used}
        others = {at: name for at, name in others.items() if name not in hidden}
        return {at: name for at, name in (others | dict(self.renamed or {})).items() if name}

    def cell(self, field: SchemaField, cell_sql: Callable[[int], str] = "c{}".format) -> str:
        """The SQL for a field's text. `cell_sql` gives the SQL for a row's cell by its index."""
        cell = self.at(self.places[field.name], cell_sql)
        if field.name == "timestamp" and (day := self._day_place) is not None:
            return f"dated({self.at(day, cell_sql)}, {cell})"
        return cell

    def at(self, place: int, cell_sql: Callable[[int], str] = "c{}".format) -> str:
        """The SQL for the text at a place: the row's cell, or a constant."""
        is_cell = place < len(self.raw.header)
        return cell_sql(place) if is_cell else literal(self.raw.constants[self.header[place]])

    @property
    def extras(self) -> dict[str, int]:
        """The other columns by their plain names, sorted so that their order does not matter."""
        named = {
            plain_name(name): at
            for at, name in reversed(self.others.items())
            if name != DATE_FOLDER
        }
        return {name: named[name] for name in sorted(named) if name}

    @property
    def maps(self) -> dict[str, dict[str, int]]:
        """The columns of each map that this kind keeps: `extras`, `context` or both."""
        maps = {"extras": self.extras} if self.kind.keeps_extras else {}
        if self.kind.keeps_context:
            places = {self.others[at]: at for at in self.extras.values()}
            wanted = {*USUAL_CONTEXT, *map(plain_name, self.context_columns)}
            found = find_context(list(places), wanted)
            maps["context"] = {name: places[header] for name, header in found.items()}
        return maps

    def _origins(self, place: int) -> list[str]:
        return self.raw.origins.get(self.header[place], [self.header[place]])

    @cached_property
    def _day_place(self) -> int | None:
        """The date column, if the timestamp column may hold only a time of day."""
        names = [inner_name(name) for name in self.header]
        if "timestamp" not in self.places or not names[self.places["timestamp"]].endswith("time"):
            return None
        days = {"date", "day", names[self.places["timestamp"]].removesuffix("time") + "date"}
        return next((at for at, name in enumerate(names) if name in days), None)
