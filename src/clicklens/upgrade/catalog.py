"""warehouse/catalog.json. The Parquet parts that it names are used as they are.

Which rows count stays as the earlier release decided, until `ingest --reload` judges the files
again. Two things need the parts to be read, and are left to warehouse/upgrading.py.
"""

from typing import Any

Document = dict[str, Any]


def upgrade_catalog(catalog: Document) -> Document:
    """`format_version` is left as it was, until a commit has completed the upgrade."""
    catalog = _from_format_1(catalog) if catalog["format_version"] == 1 else dict(catalog)
    files = [_file(order, source) for order, source in enumerate(catalog.pop("sources", []))]
    for order, file in enumerate(files):
        for winner in {winner for rows in file["logged"] for winner in rows["superseded_by"]}:
            if winner != order:
                files[winner]["overwrote"].append(order)
    for day, built in catalog.get("days", {}).items():
        _move_restated_counts(files, day, built.get("restated", {}))
    paths = {name: _path(seen) for name, seen in catalog.get("files", {}).items()}
    return catalog | {"files": files, "paths": paths}


def _file(order: int, source: Document) -> Document:
    """Each file was later than those before it in the load order."""
    return source | {
        "delivery": order,
        "file_day": source.get("named_day"),
        "has_counted": True,
        "overwrote": [],
        "logged": [_rows(rows) for rows in source.get("logged", [])],
    }


def _rows(rows: Document) -> Document:
    rows = dict(rows)
    if (winner := rows.pop("replaced_by", None)) is None:
        return rows | {"superseded_by": []}
    return rows | {"superseded": rows["rows"], "superseded_by": [winner]}


def _path(seen: Document) -> Document:
    return {"order" if name == "source" else name: value for name, value in seen.items()}


def _move_restated_counts(files: list[Document], day: str, restated: dict[str, int]) -> None:
    """A day recorded how many rows of each file were restated. Now each file records it."""
    counts = {
        order: rows
        for order, file in (enumerate(files) if restated else ())
        for rows in file["logged"]
        if (rows["kind"], rows["day"], rows["superseded_by"]) == ("counts", day, [])
    }
    for order, rows in counts.items():
        later = [other for other in counts if other > order]
        if later and str(order) in restated:
            rows |= {"superseded": restated.pop(str(order)), "superseded_by": later}


def _from_format_1(catalog: Document) -> Document:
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
