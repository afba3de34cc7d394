"""Keep the stored context in step with `context_columns`, which may name more than it once did."""

from datetime import date

from clicklens.reading import (
    PARTITION,
    USUAL_CONTEXT,
    find_context,
    names_of_columns,
    plain_name,
    usual_context_name,
)
from clicklens.settings import Settings
from clicklens.warehouse.storage.catalog import Catalog
from clicklens.warehouse.storage.entries import LoadedFile

HAS_CONTEXT = ("views", "counts", "events")
_MOST_LISTED = 30


def named_context(settings: Settings) -> set[str]:
    return {plain_name(header) for header in settings.context_columns}


def stored_context(settings: Settings) -> set[str]:
    """The usual columns are stored even if they are not used, so that no file is read twice."""
    return {*USUAL_CONTEXT, *named_context(settings)}


def context_names(settings: Settings) -> list[str]:
    """The keys of a row's context. A named column, as device_type, stands in for the usual one."""
    named = named_context(settings)
    usual = set(USUAL_CONTEXT if settings.usual_columns else ())
    return sorted(named | (usual - set(map(usual_context_name, named))))


def unkept_columns(file: LoadedFile, settings: Settings) -> set[str]:
    """The columns that the settings ask for, and that the file had but was loaded without."""
    wanted = named_context(settings) if file.kind in HAS_CONTEXT else set()
    if file.kind in ("views", "events") and not file.has_variants:
        wanted.add(plain_name(settings.columns_for("views").get("variant", "variant")))
    if not wanted or not any(rows.counted_part for rows in file.logged):
        return set()
    return wanted.intersection(names_of_columns(file.other_columns)) - set(file.context_columns)


def context_warnings(catalog: Catalog, settings: Settings, since: date) -> list[str]:
    """Say which of the columns asked for are empty on the days from `since`, and why."""
    files = [s for s in catalog.files if max(s.days, default=date.min) >= since and s.days]
    warnings, known = [], {name for file in files for name in file.context_columns}
    if lacking := [file for file in files if unkept_columns(file, settings)]:
        names = set().union(*(unkept_columns(file, settings) for file in lacking))
        more = f" and {len(lacking) - 1:,} more" if len(lacking) > 1 else ""
        warnings.append(
            f"{', '.join(sorted(names))} is empty for the rows of {lacking[0].paths[0]}{more}: "
            "they were loaded before the settings named it, and could not be read again. "
            "To fill it, ingest those files once more."
        )
        known |= names
    if files and (absent := sorted(named_context(settings) - known)):
        headers = sorted({h for s in files if s.kind in HAS_CONTEXT for h in s.other_columns})
        warnings.append(
            f"`context_columns` names {', '.join(absent)}, which no recent file of views or counts "
            f"has. Their other columns are: {', '.join(headers[:_MOST_LISTED]) or 'none'}."
        )
    return warnings


def unused_columns_note(
    catalog: Catalog, settings: Settings, first: date, last: date
) -> str | None:
    """Say which columns of these days' views no model is given."""
    unused: set[str] = set()
    used, names = {f"date{PARTITION}"}, set(context_names(settings))
    for order in {order for order, rows in catalog.active("views") if first <= rows.day <= last}:
        file = catalog.files[order]
        unused.update(file.other_columns)
        used |= {*find_context(file.other_columns, names & {*file.context_columns}).values()}
    if not (listed := sorted({plain_name(one) for one in unused - used} - {""})):
        return None
    more = f" and {len(listed) - _MOST_LISTED:,} more" * (len(listed) > _MOST_LISTED)
    return (
        "Unused columns of the views, which the setting context_columns would use: "
        f"{', '.join(listed[:_MOST_LISTED])}{more}. Name only what is known before any click."
    )
