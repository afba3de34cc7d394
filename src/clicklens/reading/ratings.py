"""Ratings, as MovieLens ships them or as any table of users and items; and files of scores."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from duckdb import DuckDBPyConnection

from clicklens.errors import ClicklensError
from clicklens.reading.connection import open_standalone
from clicklens.reading.feedback import feedback_columns, pair_columns, pair_header_scorer
from clicklens.reading.formats.opening import scratch_folder, tables_in, unpack
from clicklens.reading.formats.splitting import split_rows
from clicklens.reading.formats.text import as_text
from clicklens.reading.refusal import UnreadableFile
from clicklens.reading.report import LoadedTable, Report, rows
from clicklens.reading.schema.kinds import RATINGS, SCORES
from clicklens.reading.schema.mapping import ColumnMap, header_scorer
from clicklens.reading.schema.names import is_table, words_in
from clicklens.reading.values.conversion import convert
from clicklens.settings import Settings
from clicklens.sql import query

# Each edition's ratings, the file of its titles, and that file's separator.
_EDITIONS = {
    "u.data": ("u.item", "|"),
    "ratings.dat": ("movies.dat", "::"),
    "ratings.csv": ("movies.csv", ","),
}
_TAKEN_FOR_COUNTS = (
    "Its numbers have no header, and most are small, so they were taken for counts of use. "
    "If they are ratings, set recsys.feedback=ratings."
)


@dataclass(frozen=True)
class Ratings(LoadedTable):
    """`rows` has a row for each pair: user, item, rating, timestamp (epoch seconds, or null).

    A pair's latest rating is kept. Implicit feedback has `count`, the pair's sum, for `rating`.
    """

    titles: dict[str, str]


@dataclass(frozen=True)
class _Location:
    path: Path
    member: str | None = None  # of a zip


def read_ratings(path: Path, settings: Settings, like: Ratings | None = None) -> Ratings:
    """`path` is the file, its folder or its zip. It holds the same kind of feedback as `like`."""
    ratings, titles = _locate(path)
    feedback = settings.recsys.feedback
    if like:
        feedback = "ratings" if "rating" in like.rows.column_names else "implicit"
    score_header = pair_header_scorer(settings)
    with open_standalone(ratings.path, score_header, settings, ratings.member) as (connection, raw):
        columns = feedback_columns(connection, raw, settings, feedback)
        report = _convert(connection, columns, settings)
        is_guess = feedback == "auto" and not raw.has_header
        if columns.kind is not RATINGS:
            table = _summed(connection, report)
        elif _are_counts(connection) and is_guess:
            table = _summed(connection, report.with_note(_TAKEN_FOR_COUNTS, kind="feedback"))
        else:
            table = _latest(connection, report, "ratings")
    return Ratings(table.rows, table.report, _read_titles(titles) if titles else {})


def read_pairs(path: Path, settings: Settings) -> LoadedTable:
    """The distinct pairs of user and item. Other columns are ignored."""
    pairs, _ = _locate(path)
    score_header = pair_header_scorer(settings)
    with open_standalone(pairs.path, score_header, settings, pairs.member) as (connection, raw):
        columns = pair_columns(connection, raw, settings)
        table = _summed(connection, _convert(connection, columns, settings))
    return LoadedTable(table.rows.select(["user", "item"]), table.report)


def ratings_files(path: Path) -> list[Path]:
    """The files on disk that `read_ratings` opens."""
    return list(dict.fromkeys(place.path for place in _locate(path) if place))


def read_scores(path: Path, settings: Settings) -> LoadedTable:
    """User, item and score. Of a pair's scores, the last is kept."""
    with open_standalone(path, header_scorer([SCORES], settings), settings) as (connection, raw):
        if raw.has_header or len(raw.header) != len(SCORES.fields):
            columns = ColumnMap.of(SCORES, raw, settings.columns_for(SCORES.name))
        else:
            columns = ColumnMap(SCORES, raw, {"user": 0, "item": 1, "score": 2})
        return _latest(connection, _convert(connection, columns, settings), "scores")


def is_ratings_name(name: str) -> bool:
    return _bare(name) == "u.data" or bool({"rating", "ratings"} & set(words_in(_bare(name))))


def _convert(connection: DuckDBPyConnection, columns: ColumnMap, settings: Settings) -> Report:
    report = convert(connection, columns, settings)
    report.check_has_rows()
    return report


def _are_counts(connection: DuckDBPyConnection) -> bool:
    are_counts, are_times = connection.execute(query("reading/rating_shape")).fetchall()[0]
    if are_times:
        raise UnreadableFile("its ratings look like times. Call that column timestamp.")
    return bool(are_counts)


def _latest(connection: DuckDBPyConnection, report: Report, kind: str) -> LoadedTable:
    pairs = connection.sql(query(f"reading/latest_{kind}")).to_arrow_table()
    return LoadedTable(pairs, report.deduplicated(pairs.num_rows, "user and item"))


def _summed(connection: DuckDBPyConnection, report: Report) -> LoadedTable:
    pairs = connection.sql(query("reading/summed_interactions")).to_arrow_table()
    used = int(pairs["row_count"].to_numpy().sum())
    if not used:
        raise UnreadableFile(
            "no count is above 0. If they are ratings, set recsys.feedback=ratings."
        )
    if unused := report.loaded - used:
        note = f"Left out {rows(unused)} with a count of 0 or less."
        report = report.with_note(note, loaded=used, filtered=report.filtered + unused)
    return LoadedTable(pairs.drop_columns("row_count"), report)


def _locate(path: Path) -> tuple[_Location, _Location | None]:
    """The ratings, and the titles if they lie beside them."""
    if path.is_dir():
        found = [file for pattern in ("*", "*/*") for file in sorted(path.glob(pattern))]
        tables = [file for file in found if file.is_file() and is_table(file)]
        chosen = _choose([file.relative_to(path).as_posix() for file in tables], path)
        return _locate(path / chosen)
    if (members := tables_in(path)) is not None:
        chosen = _choose(members, path)
        titles = _titles_for(chosen, members)
        return _Location(path, chosen), _Location(path, titles) if titles else None
    titles = _titles_for(path.name, (file.name for file in path.parent.glob("*")))
    return _Location(path), _Location(path.with_name(titles)) if titles else None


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


def _read_titles(place: _Location) -> dict[str, str]:
    """Titles are only for display, so an unreadable file of them is ignored."""
    separator = dict(_EDITIONS.values())[_bare(place.member or place.path.name)]
    with suppress(ClicklensError, UnicodeError), scratch_folder() as scratch:
        plain, _ = unpack(place.path, scratch, place.member)
        lines = as_text(plain, scratch, "cp1252").each_line()
        cells = (row.cells for row in split_rows(lines, separator))
        return {row[0]: row[1].strip() for row in cells if len(row) > 1 and row[0].isdigit()}
    return {}
