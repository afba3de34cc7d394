"""What an ingest did, as a JSON-able document."""

from typing import Any

from clicklens.warehouse.arrivals import Arrival
from clicklens.warehouse.catalog import Accounting, Catalog, DayTotals

TOTALS = ("views", "clicks", "duplicates", "repeats", "orphans", "capped")


def summarise(arrivals: list[Arrival], before: Catalog, after: Catalog) -> dict[str, Any]:
    accounts = after.accounts()
    files = [_describe(arrival, after, accounts) for arrival in arrivals]
    old, new = _contents(before), _contents(after)
    days = sorted(day for day in old.keys() | new.keys() if old.get(day) != new.get(day))
    changed = [after.days[day].totals for day in days if day in after.days]
    totals = {name: sum(getattr(day, name) for day in changed) for name in TOTALS}
    totals["capped"] += sum(file.get("capped", 0) for file in files)
    return {
        "files": files,
        "refused": [arrival.refusal for arrival in arrivals if arrival.status == "refused"],
        "newly_refused": [arrival.refusal for arrival in arrivals if arrival.is_newly_refused],
        "days": [str(day) for day in days],
        "totals": totals,
    }


def _contents(catalog: Catalog) -> dict[Any, tuple[str | None, DayTotals]]:
    return {day: (built.digest, built.totals) for day, built in catalog.days.items()}


def _describe(arrival: Arrival, catalog: Catalog, accounts: list[Accounting]) -> dict[str, Any]:
    file: dict[str, Any] = {"path": arrival.name, "status": arrival.status}
    if arrival.status == "refused":
        file |= {"message": arrival.refusal, "is_new": arrival.is_newly_refused}
    elif arrival.status == "loaded" and arrival.source is not None:
        source = catalog.sources[arrival.source]
        file |= {
            "kind": source.kind,
            **accounts[arrival.source].model_dump(),
            "first_day": str(min(source.days)) if source.days else None,
            "last_day": str(max(source.days)) if source.days else None,
            "notes": source.reading["notes"],
        }
    return file


def warnings_of(summary: dict[str, Any]) -> list[str]:
    """What a user should hear about an ingest, apart from its refusals."""
    warnings = []
    for file in summary["files"]:
        warnings += [f"{file['path']}: {note}" for note in file.get("notes", ())]
        if file["status"] == "growing":
            warnings.append(f"{file['path']} is still being written. The next ingest will load it.")
    return warnings
