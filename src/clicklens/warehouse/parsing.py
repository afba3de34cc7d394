"""Parse one file into parts. Nothing here depends on other files, so many can run at once."""

from datetime import date, timedelta

from clicklens.errors import ClicklensError
from clicklens.reading import Log, date_in_name, read_log
from clicklens.settings import Settings
from clicklens.warehouse.arrivals import Arrival
from clicklens.warehouse.building import Builder
from clicklens.warehouse.catalog import Accounting, LoadedSource
from clicklens.warehouse.jobs import TextStore

MAIN_DAY_SHARE = 0.9
"""A file with this share of its events on one day is that day's log. The others are strays."""


def parse(
    builder: Builder, texts: TextStore, arrival: Arrival, settings: Settings
) -> LoadedSource | None:
    """The file as a source, or None with the reason noted on the arrival."""
    try:
        log = read_log(builder.connection, arrival.path, settings)
    except ClicklensError as error:
        arrival.refuse(str(error))
        return None
    if not arrival.check_steady():
        return None
    source = _describe(arrival, log)
    folder = builder.subfolder(source.hash)
    if log.report.rejected:
        builder.connection.execute("set variable file = $name", {"name": arrival.name})
        rejects = f"(select getvariable('file') as file, * from {log.rejects} order by line)"
        source.rejects = builder.write(rejects, "rejects", f"{folder}/rejects")
    if not log.report.loaded:
        source.delivered_days = [source.named_day] if source.named_day else []
    elif log.kind == "jobs":
        _store_jobs(builder, texts, source, folder)
    else:
        days = builder.connection.execute(f"select distinct day from {log.rows}").fetchall()
        source.days = builder.write_days(log.rows, log.kind, folder, [day for (day,) in days])
        source.delivered_days = _delivered_days(source)
    return source


def _describe(arrival: Arrival, log: Log) -> LoadedSource:
    assert arrival.hash is not None
    reading = log.report.model_dump(mode="json")
    accounting = Accounting(**{name: reading.pop(name) for name in Accounting.model_fields})
    is_undated = log.kind == "jobs" and not {"posted_at", "updated_at"} & set(log.report.columns)
    return LoadedSource(
        hash=arrival.hash,
        kind=log.kind,
        paths=[arrival.name],
        named_day=date_in_name(arrival.path) if is_undated or not accounting.loaded else None,
        reading=reading,
        accounting=accounting,
        has_click_flags=log.kind == "views" and "clicked" in log.report.columns,
    )


def _store_jobs(builder: Builder, texts: TextStore, source: LoadedSource, folder: str) -> None:
    builder.define("job_part")
    source.jobs = builder.write("job_part", "jobs", f"{folder}/jobs")
    assert source.jobs is not None
    builder.show("loaded_jobs", "jobs", [source.jobs])
    texts.add(builder, f"{folder}/texts")
    upserts = "select count(*), max(day) from (select distinct job_id, day from loaded_jobs)"
    [(distinct, source.latest_text)] = builder.connection.execute(upserts).fetchall()
    source.accounting.duplicate += source.accounting.loaded - distinct
    source.accounting.loaded = distinct


def _delivered_days(source: LoadedSource) -> list[date]:
    if source.kind != "counts":
        for day, part in source.days.items():
            if part.rows >= MAIN_DAY_SHARE * source.accounting.loaded:
                return [day]
    first, last = min(source.days), max(source.days)
    span = (last - first).days + 1
    if source.kind == "clicks" and 2 * len(source.days) > span:  # a day between may have had none
        return [first + timedelta(days) for days in range(span)]
    return list(source.days)
