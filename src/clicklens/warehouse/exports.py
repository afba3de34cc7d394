"""What file names say of order, and of which files are the parts of one export."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

from clicklens.warehouse.catalog import Catalog

_PART_NAMES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?P<stem>)(?P<number>\d+_part_\d+)(?P<run>)",  # Redshift
        # Spark, and most others
        r"(?P<stem>|.*?[^a-z])(?:part|chunk|shard)[-_. ]?(?:[mr]-)?(?P<number>\d+)(?P<run>\D.*|)",
        r"(?P<stem>.*?)(?P<number>\d+)[-_ ]?of[-_ ]?(?P<run>\d+)",  # Beam
        r"(?P<stem>.*?)(?<!\d)(?P<number>0{6}\d{6})(?P<run>)",  # BigQuery
        r"(?P<stem>)(?P<run>\d{8}_\d{6}_\d{5}_[a-z0-9]{5})[-_](?P<number>.+)",  # Athena, Trino
        r"(?P<stem>)(?P<number>\d{6})_(?P<run>\d+(?:_copy_\d+)?)",  # Hive
        r"(?P<stem>.*?data)_(?P<number>\d{1,3}_\d{1,3}_\d{1,3})(?P<run>)",  # Snowflake
    )
]
_SUFFIXES = re.compile(r"(\.[a-z][a-z0-9]*)+$", re.IGNORECASE)
_SPARK_FILE = re.compile(r"[-.]c(\d{3})\b")  # one task's further files


@dataclass(frozen=True)
class PartName:
    """`sales-part-0003-9c07.csv` is number 0003 of the run 9c07, in the family `sales-`."""

    family: str
    """With the folder."""
    number: str
    run: str

    def is_sibling_of(self, other: "PartName | None") -> bool:
        """Whether the two are different parts of the same family."""
        return other is not None and other.family == self.family and other.number != self.number


@lru_cache(maxsize=65_536)
def part_name(name: str) -> PartName | None:
    folder, _, file = name.rpartition("/")
    further = "".join(_SPARK_FILE.findall(file))
    bare = _SPARK_FILE.sub("", file)
    for candidate in (_SUFFIXES.sub("", bare), bare):  # .part1 looks like a suffix
        for pattern in _PART_NAMES:
            if found := pattern.fullmatch(candidate):
                return PartName(
                    f"{folder}/{found['stem']}", found["number"] + further, found["run"]
                )
    return None


def in_natural_order(name: str) -> tuple[list[str | int], str]:
    """A sort key under which sync_9 comes before sync_10."""
    pieces = re.split(r"([0-9]+)", name)
    # With "0" in the place of its number, a text sorts against other texts as the whole name would.
    return [int(piece) if at % 2 else piece + "0" for at, piece in enumerate(pieces)], name


def exports_of(catalog: Catalog) -> dict[int, int]:
    """For each counts file's load order, that of the last file of its export."""
    families: dict[tuple[str, int], dict[int, PartName]] = defaultdict(dict)
    overwrites: dict[str, int] = defaultdict(int)
    exports = {}
    for order, source in reversed(list(enumerate(catalog.sources))):
        if source.kind != "counts" or source.is_unloaded:
            continue
        exports[order], path = order, source.paths[0]
        if name := part_name(path):
            families[name.family, overwrites[path]][order] = name
            overwrites[path] += 1
    for names in families.values():
        # Some writers give every part a suffix of its own, so runs matter only if a number recurs.
        has_runs = len({name.number for name in names.values()}) < len(names)
        last: dict[str, int] = {}
        for order, name in names.items():
            exports[order] = last.setdefault(name.run if has_runs else "", order)
    return exports


def regrouped_days(catalog: Catalog, before: dict[int, int]) -> set[date]:
    """The days of the counts files that belong to another export than they did `before`."""
    moved = (order for order, export in exports_of(catalog).items() if export != before.get(order))
    return {day for order in moved for day in catalog.sources[order].days}
