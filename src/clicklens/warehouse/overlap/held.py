"""The files that are held back, and what to tell their owner."""

import glob
import json
import re
import shlex
from collections.abc import Collection
from pathlib import PurePosixPath

from clicklens.reading import is_ignored
from clicklens.warehouse.storage.catalog import Catalog

_OF_EVENTS = "both have {kind} of {day}, and their rows do not say if these are the same {kind}"
_CAUSES = {
    "counts": "have counts for the same days and jobs, and their rows do not say which are right",
    "jobs": "arrived together and disagree about a job, and no date says which is newer",
}


def held_files(catalog: Catalog, ignore: Collection[str]) -> dict[int, str]:
    """The message for each held file that still needs a decision, by its load order."""
    return {
        order: _message(catalog, order)
        for order, file in enumerate(catalog.files)
        if file.conflict and not is_abandoned(catalog, order, ignore)
    }


def is_abandoned(catalog: Catalog, order: int, ignore: Collection[str]) -> bool:
    """True if a held file never counted, and was removed, ignored or followed by newer jobs.

    It stays stored and may still load, but it is not reported and holds no other file back.
    """
    file = catalog.files[order]
    is_corrected = file.jobs and any(order in other.overwrote for other in catalog.files)
    return not file.has_counted and not any(
        (seen := catalog.paths.get(name))
        and not (seen.is_gone or is_ignored(PurePosixPath(name), ignore))
        and (seen.order == order or not is_corrected)
        for name in file.paths
    )


def _message(catalog: Catalog, order: int) -> str:
    conflict = catalog.files[order].conflict
    assert conflict is not None
    [other_order] = conflict.examples.keys() - {order}
    name, other = catalog.name_of(order), catalog.name_of(other_order)
    cause = _CAUSES.get(conflict.kind, _OF_EVENTS).format(kind=conflict.kind, day=conflict.day)

    def line(answer: str) -> str:
        return f"`overlap: {{{json.dumps(glob.escape(name), ensure_ascii=False)}: {answer}}}`"

    remedies = [] if conflict.kind == "jobs" else [f"If they add up, set {line('add')}."]
    if catalog.files[order].declared == "replace":
        remedies.append("`overlap` says that both replace. Make it say so of only one.")
    else:
        remedies.append(f"If it replaces {other}, set {line('replace')}.")
    if (pattern := re.sub(r"\d[\d_-]*\d", "*", glob.escape(name))) != glob.escape(name):
        remedies.append(
            f"The key {json.dumps(pattern, ensure_ascii=False)} covers later files too."
        )
    return " ".join(
        [
            f"{name} is held back: it and {other} {cause}.",
            f"It has the row ({conflict.examples[order]}),",
            f"and {other} has ({conflict.examples[other_order]}).",
            *remedies,
            f"To leave it out, run `clicklens unload {shlex.quote(name)}`.",
        ]
    )
