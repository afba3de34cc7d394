"""Read a catalog of format 1. Its parts are used as they are, and reading it changes nothing.

The first commit completes the migration: see `committing.commit`.
"""

from typing import Any

Document = dict[str, Any]


def in_todays_layout(catalog: Document) -> Document:
    return catalog | {
        "sources": [_source(order, source) for order, source in enumerate(catalog["sources"])],
        "days": {
            day: built | {"exposures": _part(built["exposures"])}
            for day, built in catalog["days"].items()
        },
        "texts": [_part(part) for part in catalog["texts"]],
        "job_history": _part(catalog["job_history"]),
    }


def _source(order: int, source: Document) -> Document:
    source, kind = dict(source), source["kind"]
    reading = source.pop("reading")
    logged = [
        {"kind": kind, "day": day, "rows": part["rows"], "part": _part(part)}
        for day, part in source.pop("days").items()
    ]
    # Format 1 kept neither the replaced rows, nor their number, nor which file replaced them.
    logged += [
        {"kind": kind, "day": day, "rows": 0, "part": None, "replaced_by": order}
        for day in source.pop("replaced_days")
    ]
    return source | {
        **{name: reading[name] for name in ("notes", "reasons", "other_columns")},
        "logged": logged,
        "jobs": _part(source["jobs"]),
        "rejects": _part(source["rejects"]),
    }


def _part(part: Document | None) -> Document | None:
    return part and part | {"format_version": 1}
