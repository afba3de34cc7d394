"""Ratings, as MovieLens ships them or as any table of user, item and rating; and score files."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from clicklens.errors import ClicklensError
from clicklens.reading.formats.opening import open_table, scratch_folder, tables_in, unpack
from clicklens.reading.formats.raw_table import RawTable
from clicklens.reading.formats.records import split_rows
from clicklens.reading.formats.text import as_text
from clicklens.reading.refusal import UnreadableFile
from clicklens.reading.report import LoadedTable
from clicklens.reading.rules import Rules, own_connection
from clicklens.reading.schema.kinds import RATINGS, SCORES, TableKind
from clicklens.reading.schema.mapping import ColumnMap, recogniser
from clicklens.reading.schema.names import is_table, words_in
from clicklens.reading.values.conversion import convert
from clicklens.settings import Settings
from clicklens.sql import query

if TYPE_CHECKING:
    import pyarrow as pa

    from clicklens.reading.report import Report

# Each edition's ratings, the file of its titles, and that file's separator.
_EDITIONS = {
    "u.data": ("u.item", "|"),
    "ratings.dat": ("movies.dat", "::"),
    "ratings.csv": ("movies.csv", ","),
}


@dataclass(frozen=True)
class Ratings:
    """`rows` has user, item, rating and timestamp (epoch seconds, or null): a pair's latest."""

    rows: pa.Table
    titles: dict[str, str]
    report: Report


@dataclass(frozen=True)
class _Place:
    path: Path
    member: str | None = None  # of a zip


def read_ratings(path: Path, settings: Settings) -> Ratings:
    """`path` is the file, its folder or its zip."""
    ratings, titles = _locate(path)
    table = _read_pairs(ratings, RATINGS, settings)
    return Ratings(table.rows, _read_titles(titles) if titles else {}, table.report)


def ratings_files(path: Path) -> list[Path]:
    """The files on disk that `read_ratings` opens."""
    return list(dict.fromkeys(place.path for place in _locate(path) if place))


def read_scores(path: Path, settings: Settings) -> LoadedTable:
    """User, item and score: a pair's last."""
    return _read_pairs(_Place(path), SCORES, settings)


def is_ratings_name(name: str) -> bool:
    return _bare(name) == "u.data" or bool({"rating", "ratings"} & set(words_in(_bare(name))))


def _read_pairs(place: _Place, kind: TableKind, settings: Settings) -> LoadedTable:
    rules, recognise = Rules.of(settings), recogniser([kind], settings)
    with own_connection(settings) as connection:
        rules.prepare(connection)
        with open_table(connection, place.path, recognise, settings.encoding, place.member) as raw:
            report = convert(connection, raw, _columns(kind, raw, settings), rules)
            report.check_has_rows()
        pairs = connection.sql(query(f"reading/latest_{kind.name}")).to_arrow_table()
    return LoadedTable(pairs, report.keeping(pairs.num_rows, "user and item"))


def _columns(kind: TableKind, raw: RawTable, settings: Settings) -> ColumnMap:
    """By the header; without one, in the order of MovieLens."""
    if raw.has_header or not len(kind.required) <= len(raw.header) <= len(kind.fields):
        return ColumnMap.of(kind, raw, settings.columns_for(kind.name))
    names = [field.name for field in kind.fields][: len(raw.header)]
    return ColumnMap(kind, raw.header, {name: at for at, name in enumerate(names)})


def _locate(path: Path) -> tuple[_Place, _Place | None]:
    """The ratings, and the titles if they lie beside them."""
    if path.is_dir():
        found = [file for pattern in ("*", "*/*") for file in sorted(path.glob(pattern))]
        names = [file.relative_to(path).as_posix() for file in found if _is_table_file(file)]
        chosen = _choose(names, path)
        return _locate(path / chosen)
    if (members := tables_in(path)) is not None:
        chosen = _choose(members, path)
        titles = _titles_for(chosen, members)
        return _Place(path, chosen), _Place(path, titles) if titles else None
    titles = _titles_for(path.name, (file.name for file in path.parent.glob("*")))
    return _Place(path), _Place(path.with_name(titles)) if titles else None


def _is_table_file(path: Path) -> bool:
    return path.is_file() and is_table(path)


def _choose(names: list[str], path: Path) -> str:
    editions = [name for name in names if _bare(name) in _EDITIONS]
    candidates = editions or list(filter(is_ratings_name, names)) or names
    top = [name for name in candidates if "/" not in name] or candidates
    if len(top) != 1:
        found = f"holds {', '.join(top[:8])}" if top else "holds no table"
        raise ClicklensError(f"{path}: it {found}. Name the one file that has the ratings.")
    return top[0]


def _titles_for(ratings: str, names: Iterable[str]) -> str | None:
    if _bare(ratings) not in _EDITIONS:
        return None
    wanted, folder = _EDITIONS[_bare(ratings)][0], PurePosixPath(ratings).parent
    beside = (name for name in names if PurePosixPath(name).parent == folder)
    return min((name for name in beside if _bare(name) == wanted), default=None)


def _bare(name: str) -> str:
    return PurePosixPath(name).name.lower().removesuffix(".gz").removesuffix(".zst")


def _read_titles(place: _Place) -> dict[str, str]:
    """Titles only decorate, so a file of them that cannot be read stops nothing."""
    separator = dict(_EDITIONS.values())[_bare(place.member or place.path.name)]
    with suppress(UnreadableFile, UnicodeError), scratch_folder() as scratch:
        plain, _ = unpack(place.path, scratch, place.member)
        lines = as_text(plain, scratch, "cp1252").each_line()
        rows = (row.cells for row in split_rows(lines, separator))
        return {row[0]: row[1].strip() for row in rows if len(row) > 1 and row[0].isdigit()}
    return {}
