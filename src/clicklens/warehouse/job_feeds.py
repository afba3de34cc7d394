"""A publisher's XML feed lists all its open jobs, so each edition closes those that it drops."""

from collections import defaultdict
from datetime import date
from itertools import pairwise

from clicklens.warehouse.storage.entries import LoadedFile
from clicklens.warehouse.storage.session import Session


def edition_of(file: LoadedFile) -> tuple[date, int]:
    """A sort key. Files with an equal one are the pieces of one edition."""
    return (file.file_day, 0) if file.file_day else (date.max, file.delivery)


def define_feed_changes(session: Session, files: list[LoadedFile], ranks: dict[int, int]) -> None:
    """Define `feed_changes`. `ranks` has the new files, by their places in `files`."""
    editions: dict[str, dict[tuple[date, int], list[int]]] = defaultdict(dict)
    for place, file in sorted(enumerate(files), key=lambda each: edition_of(each[1])):
        if file.publisher:
            editions[file.publisher].setdefault(edition_of(file), []).append(place)
    numbers: dict[int, int] = {}
    steps, count = [], 0
    for own in editions.values():
        day = date.min
        for previous, pieces in pairwise(own.values()):
            # An undated edition is at least as new as the newest job that any has listed.
            known = (files[place].latest_text or day for place in previous + pieces)
            day, count = files[pieces[0]].file_day or max(day, *known), count + 1
            if pieces[0] in ranks:
                numbers |= dict.fromkeys(previous, count - 1) | dict.fromkeys(pieces, count)
                steps.append((count - 1, count, ranks[pieces[0]], day.toordinal() - 1))
        count += 1
    parts = [part for place in numbers if (part := files[place].jobs)]
    session.show("feed_jobs", "jobs", parts, numbered=True)
    session.numbers("feed_editions", ["part", "edition"], enumerate(numbers.values()))
    session.numbers("feed_steps", ["previous", "edition", "part", "day"], steps)
    session.compute("feed_changes", only_if=steps)
