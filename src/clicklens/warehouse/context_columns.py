"""Keep the stored context in step with `context_columns`, which may name more than it once did."""

from datetime import date

from clicklens.reading import names_of_columns, plain_name
from clicklens.settings import Settings
from clicklens.warehouse.arrivals import Arrival
from clicklens.warehouse.catalog import Catalog
from clicklens.warehouse.entries import LoadedSource

HAS_CONTEXT = ("views", "counts", "events")


def context_names(settings: Settings) -> list[str]:
    """The keys of a row's context."""
    return sorted({plain_name(header) for header in settings.context_columns})


def unkept_columns(source: LoadedSource, settings: Settings) -> set[str]:
    """The columns that the settings ask for, and that the file had but was loaded without."""
    wanted = set(context_names(settings)) if source.kind in HAS_CONTEXT else set()
    if source.kind in ("views", "clicks") and (
        search_id := settings.columns_for(source.kind).get("search_id")
    ):
        wanted.add(plain_name(search_id))
    if source.kind in ("views", "events") and not source.has_variants:
        wanted.add(plain_name(settings.columns_for("views").get("variant", "variant")))
    if not wanted or not any(rows.part and rows.replaced_by is None for rows in source.logged):
        return set()
    return wanted.intersection(names_of_columns(source.other_columns)) - set(source.context_columns)


def read_again_for_context(
    catalog: Catalog, arrivals: list[Arrival], settings: Settings
) -> Settings:
    """Mark the known files that lack a column, and return the settings to read with.

    Those keep what the files had before, so that trying out one column loses no other.
    """
    kept = set(settings.context_columns)
    for arrival in arrivals:
        source = None if arrival.source is None else catalog.sources[arrival.source]
        if arrival.status == "unchanged" and source and unkept_columns(source, settings):
            arrival.status, arrival.is_read_again = "pending", True
            kept.update(source.context_columns)
    return settings.model_copy(update={"context_columns": tuple(sorted(kept))})


def context_warnings(catalog: Catalog, settings: Settings, since: date) -> list[str]:
    """Say which of the columns asked for are empty on the days from `since`, and why."""
    sources = [s for s in catalog.sources if max(s.days, default=date.min) >= since and s.days]
    warnings, known = [], {name for source in sources for name in source.context_columns}
    if lacking := [source for source in sources if unkept_columns(source, settings)]:
        names = set().union(*(unkept_columns(source, settings) for source in lacking))
        more = f" and {len(lacking) - 1:,} more" if len(lacking) > 1 else ""
        warnings.append(
            f"{', '.join(sorted(names))} is empty for the rows of {lacking[0].paths[0]}{more}: "
            "they were loaded before the settings named it, and could not be read again. "
            "To fill it, ingest those files once more."
        )
        known |= names
    if sources and (absent := [name for name in context_names(settings) if name not in known]):
        headers = sorted({h for s in sources if s.kind in HAS_CONTEXT for h in s.other_columns})
        warnings.append(
            f"`context_columns` names {', '.join(absent)}, which no recent file of views or counts "
            f"has. Their other columns are: {', '.join(headers[:30]) or 'none'}."
        )
    return warnings
