"""What a file's name says: whether it is a table, views or clicks, and of which day."""

import re
from contextlib import suppress
from datetime import date
from pathlib import Path

from clicklens.reading.schema.kinds import plain_name

_WORDS = {
    "views": re.compile(r"(job|ad|page)?(view|impression)s?(logs?)?|imps|impr"),
    "clicks": re.compile(r"(job|ad)?clicks?(logs?)?"),
}
_DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_.]?)(\d\d)\2(\d\d)(?:\d{4}|\d{6})?(?!\d)")
_NOT_TABLES = {
    ".tmp", ".temp", ".part", ".partial", ".filepart", ".crdownload", ".download", ".swp", ".bak",
    ".lock", ".crc", ".md5", ".sha1", ".sha256", ".done", ".md", ".pdf", ".png", ".jpg", ".html",
    ".yaml", ".yml", ".ini", ".db", ".py", ".sh",
}  # fmt: skip


def is_table(path: Path) -> bool:
    """False for what lies beside the tables in a folder: notes, checksums, unfinished copies."""
    name = path.name.lower()
    is_aside = name.startswith((".", "_", "~$", "readme", "license")) or name.endswith("~")
    return not is_aside and path.suffix.lower() not in _NOT_TABLES


def kind_in_name(path: Path) -> str | None:
    """Views or clicks, by the file's name, else by the nearest folder not named for a date."""
    for place in (path, *path.absolute().parents):
        words = words_in(place.name)
        kinds = [kind for kind, form in _WORDS.items() if any(map(form.fullmatch, words))]
        if len(kinds) == 1:
            return kinds[0]
        if place is not path and words and "=" not in place.name:
            break
    return None


def date_in_name(path: Path) -> date | None:
    """The last date in the name: 2026-03-01, 2026_03_01 or 20260301."""
    for year, _, month, day in reversed(_DATE.findall(path.name)):
        with suppress(ValueError):
            return date(int(year), int(month), int(day))
    return None


def words_in(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", plain_name(name))
