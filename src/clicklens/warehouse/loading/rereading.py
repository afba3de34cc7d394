"""A day's rows depend on the reading settings, so a change to those reads the files again."""

from datetime import date

from clicklens.reading import USUAL_CONTEXT
from clicklens.settings import Settings
from clicklens.store.artifacts import digest
from clicklens.warehouse.loading.arrivals import Arrival
from clicklens.warehouse.loading.context_columns import unkept_columns
from clicklens.warehouse.storage.catalog import Catalog
from clicklens.warehouse.storage.entries import LoadedFile

_OF_RATINGS = {"ratings", "scores", "user", "item", "rating", "count", "score"}


def reading_digest(settings: Settings) -> str:
    """A digest of the settings that decide which rows a log gives.

    It leaves out empty settings, so that a release that adds one reads nothing again.
    """
    options = settings.reading_options() | {"split_columns": settings.split_columns}
    del options["rejects"]  # it can refuse a file, but changes no row
    return digest(_given(options))


def mark_outdated(catalog: Catalog, arrivals: list[Arrival], settings: Settings) -> list[Arrival]:
    """Mark the known files that were read with other settings, or without a column now wanted."""
    read_with, outdated = reading_digest(settings), []
    for arrival in arrivals:
        if arrival.order is not None and arrival.status in ("unchanged", "pending"):
            file = catalog.files[arrival.order]
            if _is_outdated(file, read_with) or unkept_columns(file, settings):
                arrival.status, arrival.is_read_again = "pending", True
                outdated.append(arrival)
    return outdated


def keeping_context(catalog: Catalog, outdated: list[Arrival], settings: Settings) -> Settings:
    """The settings to read with. Trying out one context column must not lose another."""
    files = (catalog.files[arrival.order] for arrival in outdated if arrival.order is not None)
    kept = {name for file in files for name in file.context_columns} - set(USUAL_CONTEXT)
    kept.update(settings.context_columns)
    return settings.model_copy(update={"context_columns": tuple(sorted(kept))})


def keep_unreadable(catalog: Catalog, outdated: list[Arrival]) -> list[str]:
    """A loaded file that the new settings refuse keeps its rows. Returns a warning, if any does."""
    kept = [
        arrival
        for arrival in outdated
        if arrival.status == "refused" and arrival.order is not None
        if arrival.hash == catalog.files[arrival.order].hash
    ]
    warnings = [
        f"{len(kept):,} of the loaded files cannot be read with the present settings, and keep the "
        f"rows that they had. The first: {arrival.refusal}"
        for arrival in kept[:1]
    ]
    for arrival in kept:
        arrival.status, arrival.refusal = "unchanged", None
    return warnings


def days_with_old_rules(catalog: Catalog, settings: Settings) -> list[date]:
    """The days that have rows which were read with other settings than these."""
    read_with = reading_digest(settings)
    outdated = (file for file in catalog.files if _is_outdated(file, read_with))
    return sorted({day for file in outdated for day in file.days})


def _is_outdated(file: LoadedFile, read_with: str) -> bool:
    return file.read_with not in (None, read_with) and not file.is_unloaded


def _given(value: object) -> object:
    if not isinstance(value, dict):
        return value
    inner = {name: _given(own) for name, own in value.items() if name not in _OF_RATINGS}
    return {name: own for name, own in inner.items() if own not in (None, [], {})}
