"""Vendors' layouts. Each is one SELECT in sql/layouts/ that gives a vendor's file our columns.

To add a layout, add a file there:

- Each line `-- Recognised by: A, B` matches the files that have all of those columns. The name
  `format xml` matches that format.
- The SELECT gives `line` and our columns, one row for each row of the relation `source`. Each
  column's expression ends its line with `as NAME`. The file's other columns are read as usual.
- In `source`, a name in double quotes is a column of trimmed text, matched as any header is. It is
  null if the cell is empty or the file lacks the column. The name of one of our fields, such as
  "job_id", means the column that the settings or the usual names find for that field.
- A layout of events also gives `counts_as`: views, clicks, applications, jobs, or null to go by
  the event's name. Events with one `retry_id` count once, even across files. `list_offset` is the
  number of results on the pages before.
- A layout of jobs may also give further columns, such as `salary`.
"""

import re
from collections.abc import Mapping, Sequence
from functools import cache

from clicklens.reading.schema.events import EVENT, RESULTS
from clicklens.reading.schema.headers import DATE_FOLDER, inner_name, keys_of
from clicklens.reading.schema.kinds import JOBS, VIEWS, FieldType, SchemaField
from clicklens.settings import Settings
from clicklens.sql import queries_in

_FIELDS = {field.name: field for field in (*JOBS.fields, *VIEWS.fields, EVENT, RESULTS)}


class Layout:
    def __init__(self, select: str) -> None:
        self.select = select
        signatures = re.findall(r"^-- Recognised by: (.+)", select, re.MULTILINE)
        # Sets of header keys, any of which identifies a file.
        self.signatures = [{keys_of(name)[0] for name in line.split(",")} for line in signatures]
        columns = re.findall(r"(.+?) as (\w+),? *\n", re.sub("--.*", "", select), re.DOTALL)
        # For each column of the SELECT, the names that it reads.
        self.inputs = {name: re.findall(r'"(.+?)"', expression) for expression, name in columns}
        self.is_stream = "counts_as" in self.inputs

    def origins(self, header: Sequence[str], settings: Settings) -> dict[str, list[str]]:
        """The columns that the SELECT adds to this file, with the headers that they come from.

        A column is added only if the file has one of the vendor's names for it.
        """
        found, origins = self._headers(header, settings), {}
        for column, names in self.inputs.items():
            vendors = [name for name in names if name in found and name not in _FIELDS]
            if vendors and column != "counts_as":
                own = [column] if column in names and column in found else []
                origins[column] = list(dict.fromkeys(found[name] for name in own + vendors))
        return origins

    def header(self, header: Sequence[str], settings: Settings) -> list[str]:
        """The file's header with the added columns, which replace any of the same name."""
        added = self.origins(header, settings)
        replaced = {keys_of(name)[0] for name in added}
        return [*(name for name in header if keys_of(name)[0] not in replaced), *added]

    def apply(self, columns: Mapping[str, str], settings: Settings) -> tuple[dict[str, str], str]:
        """Given each header's SQL over `staged`, return the new headers' SQL and its relation."""
        header = list(columns)
        found, added = self._headers(header, settings), self.origins(header, settings)
        cells = {name: "null::varchar" for names in self.inputs.values() for name in names}
        cells |= {name: f"plain_text({columns[own]})" for name, own in found.items()}
        named = ", ".join(f'{cell} as "{name}"' for name, cell in cells.items())
        source = f"with source as (select line, {named} from staged)"
        columns = {**columns, **{name: f"layout.{name}::varchar" for name in added}}
        return (
            {name: columns[name] for name in self.header(header, settings)},
            f"staged left join ({source} from ({self.select})) as layout using (line)",
        )

    def _headers(self, header: Sequence[str], settings: Settings) -> dict[str, str]:
        """The file's header for each name that the SELECT reads, if the file has one."""
        chosen = settings.columns_for("views" if self.is_stream else "jobs")
        header, found = [name for name in header if name != DATE_FOLDER], {}
        for name in {name for names in self.inputs.values() for name in names}:
            field = _FIELDS.get(name) or SchemaField(name, FieldType.TEXT, inner_name(name))
            if places := field.places_in(header, chosen):
                found[name] = header[places[0]]
        return found


def find_layout(header: Sequence[str], format_: str = "") -> Layout | None:
    """The layout with the longest matching signature. Columns in an envelope are tried second."""
    keys = [keys_of(name) for name in (*header, f"format {format_}")]
    for present in ({plain for plain, _ in keys}, {key for pair in keys for key in pair}):
        matches = [
            (len(signature), layout)
            for layout in _layouts()
            for signature in layout.signatures
            if signature <= present
        ]
        if matches:
            return max(matches, key=lambda match: match[0])[1]
    return None


def header_with_layout(header: Sequence[str], settings: Settings) -> Sequence[str]:
    """The header as the file's layout extends it, if the file has a layout."""
    layout = find_layout(header)
    return layout.header(header, settings) if layout else header


@cache
def _layouts() -> list[Layout]:
    return [Layout(select) for select in queries_in("layouts")]
