"""The part of an upgrade that reads stored rows. It is done within the first commit."""

from collections import defaultdict
from datetime import date

from clicklens.warehouse.days.rebuilding import day_digests
from clicklens.warehouse.overlap.counts import CountJudge
from clicklens.warehouse.overlap.removing import remove, restore
from clicklens.warehouse.storage.building import Builder
from clicklens.warehouse.storage.catalog import Catalog
from clicklens.warehouse.storage.entries import DayRows
from clicklens.warehouse.storage.parts import is_whole


def complete_upgrade(builder: Builder, catalog: Catalog) -> None:
    if catalog.format_version == 1:
        _record_former_digests(builder, catalog)
    _remove_restated_counts(builder, catalog)


def _record_former_digests(builder: Builder, catalog: Catalog) -> None:
    """Stored results know a day by its digest, so equal content must keep the old one."""
    whole = [part for part in catalog.exposures(catalog.days) if is_whole(builder.workspace, part)]
    builder.show("built_exposures", "exposures", whole)  # damage must not hinder `--reload`
    for day, digests in day_digests(builder).items():
        built = catalog.days[day]
        formers = (built.digest, built.same_day_digest)
        for digest, former in zip(digests[None], formers, strict=True):
            assert former is not None
            catalog.former_digests[digest] = former


def _remove_restated_counts(builder: Builder, catalog: Catalog) -> None:
    """Earlier formats picked the restated rows each time that they built a day.

    Those of format 1 are not even recorded: there, a later file restated a day's jobs.
    """
    by_day: dict[date, list[tuple[int, DayRows]]] = defaultdict(list)
    for order, file in enumerate(catalog.files):
        for rows in file.logged:
            part = rows.part if rows.kind == "counts" and rows.counted else None
            if part and is_whole(builder.workspace, part):
                by_day[rows.day].append((order, rows))
    for logged in by_day.values():
        restated = [
            place
            for place, (_, rows) in enumerate(logged[:-1])
            if (rows.superseded or catalog.format_version == 1) and restore(catalog, rows)
        ]
        judge = CountJudge(builder, catalog, logged if restated else [])
        for place in restated:
            for later in logged[place + 1 :]:
                remove(builder, judge.restatement(logged[place], later))
