"""What a file's path says: whether it is a table, of which kind and day, and in which partition."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import date
from fnmatch import fnmatchcase
from pathlib import Path, PurePath
from urllib.parse import unquote

from clicklens.reading.schema.headers import plain_name

_WORDS = {
    "views": re.compile(r"(job|ad|page)?(view|impression)s?(logs?)?|imps|impr"),
    "clicks": re.compile(r"(job|ad)?clicks?(logs?)?"),
}
_APPLICATIONS = re.compile(r"(job)?(applications|applies|apply)(logs?)?")
_DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_.]?)(\d\d)\2(\d\d)(?:\d{4}|\d{6})?(?!\d)")
_DATE_KEYS = ("date", "dt", "ds", "day", "snapshot_date", "partition_date", "event_date")
_TABLE_FOLDERS = {
    "views", "impressions", "clicks", "applications", "counts", "jobs", "events", "searches",
}  # fmt: skip
_NOT_TABLES = {
    ".tmp", ".temp", ".part", ".partial", ".filepart", ".crdownload", ".download", ".swp", ".bak",
    ".lock", ".crc", ".md5", ".sha1", ".sha256", ".done", ".md", ".pdf", ".png", ".jpg", ".html",
    ".yaml", ".yml", ".ini", ".db", ".py", ".sh", ".metadata", ".ok", ".ready", ".success", ".flag",
}  # fmt: skip
_MARKER = re.compile(r".*(manifest(\.json|\.csv)?|\$folder\$)|success(\.txt)?")


def is_table(path: Path) -> bool:
    """False for hidden files, notes, checksums, markers and unfinished copies."""
    name = path.name.lower()
    is_hidden_or_note = name.startswith((".", "_", "~$", "readme", "license")) or name.endswith("~")
    if is_hidden_or_note or path.suffix.lower() in _NOT_TABLES or _MARKER.fullmatch(name):
        return False
    # An empty file without a suffix is a marker, and Spark writes an empty part for an idle task.
    may_be_empty = not path.suffix or name.startswith("part-")
    return not (may_be_empty and path.is_file() and not path.stat().st_size)


def is_ignored(path: PurePath, patterns: Collection[str]) -> bool:
    """Whether a pattern such as `staging/` or `*.old.csv` matches some whole parts of the path."""
    text = f"/{path.as_posix()}/"
    return any(fnmatchcase(text, f"*/{pattern.strip('/')}/*") for pattern in patterns)


def kind_in_name(path: Path) -> str | None:
    """The kind of event, by the file's name, else by the nearest folder not named for a date."""
    for part in (path, *path.absolute().parents):
        words = words_in(part.name)
        kinds = [kind for kind, form in _WORDS.items() if any(map(form.fullmatch, words))]
        if len(kinds) == 1:
            return kinds[0]
        if not kinds and any(map(_APPLICATIONS.fullmatch, words)):  # apply_clicks holds clicks
            return "applications"
        if part is not path and words and "=" not in part.name:
            break
    return None


def is_named_jobs(path: Path) -> bool:
    return set(words_in(path.name.partition(".")[0])) == {"jobs"}


def partitions_of(path: Path) -> dict[str, str]:
    """The Hive folders around a file, such as `state=TX/`. Date folders become `date`."""
    found: dict[str, str] = {}
    for folder in path.absolute().parents:
        key, is_partition, value = folder.name.partition("=")
        if is_partition and (name := plain_name(unquote(key))):
            found.setdefault(name, "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value))
        elif not set(words_in(folder.name)) <= _TABLE_FOLDERS:
            break
    if {"year", "month", "day"} <= found.keys():
        found["day"] = f"{found.pop('year')}-{found.pop('month'):0>2}-{found['day']:0>2}"
    if key := next((key for key in _DATE_KEYS if key in found), ""):
        found["date"] = found.pop(key)
    return dict(sorted(found.items()))


def date_in_name(path: Path) -> date | None:
    """The date of the file's partition, else the last in its name: 2026-03-01 or 20260301."""
    for name in (partitions_of(path).get("date", ""), path.name):
        for year, _, month, day in reversed(_DATE.findall(name)):
            with suppress(ValueError):
                return date(int(year), int(month), int(day))
    return None


def words_in(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", plain_name(name))
