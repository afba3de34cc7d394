"""Floods by users who were forgotten before the events arrived.

A load drops their ids, but first holds their events in memory. Only the events of a user who is
blocked, or turns out to have a flood, are noted, under a stand-in. See stand_ins.py.

Each load is judged by itself. To add up a user's events over several loads, we would have to store
which events are that user's, which is what `forget` erases.
"""

from collections.abc import Sequence
from datetime import date

import pyarrow as pa

from clicklens.settings.warehouse import FloodSettings
from clicklens.warehouse.days.events import judge_events
from clicklens.warehouse.days.stand_ins import BLOCKED
from clicklens.warehouse.storage.building import Builder
from clicklens.warehouse.storage.catalog import Catalog
from clicklens.warehouse.storage.entries import ParquetPart
from clicklens.warehouse.storage.forgotten import MASK


def note_late_floods(
    builder: Builder, catalog: Catalog, events: Sequence[pa.Table], floods: FloodSettings
) -> set[date]:
    """`events` have `day`, `kind`, `key`, `user_id` and `clicked`. Returns the days of floods."""
    if not events:
        return set()
    builder.connection.register("forgotten_events", pa.concat_tables(events))
    builder.show("noted", "stand_ins", list(catalog.stand_ins.values()))
    builder.set(**floods.model_dump(mode="json"), stand_in=f"{MASK} load {catalog.commit} ")
    builder.set(blocked=BLOCKED)
    builder.compute("forgotten_suspects")
    days = builder.connection.execute("select distinct day from forgotten_suspects").fetchall()
    return {day for (day,) in days if _note_day(builder, catalog, day, floods)}


def _note_day(builder: Builder, catalog: Catalog, day: date, floods: FloodSettings) -> bool:
    """Judge the day with a stand-in for each suspect, and keep those that have a flood."""
    before, folder = dict(catalog.stand_ins), builder.subfolder("stand-ins")
    builder.show("earlier", "stand_ins", [before[day]] if day in before else [])
    suspects = f"select kind, key, stand_in from forgotten_suspects where day = '{day}'"
    flooding = f"{suspects} and stand_in in (select actor from floods union select '{BLOCKED}')"

    def note(rows: str, name: str) -> ParquetPart:
        part = builder.write(f"(from earlier union all {rows})", "stand_ins", f"{folder}/{name}")
        assert part is not None
        catalog.stand_ins = before | {day: part}
        return part

    tried = note(suspects, "tried")
    judge_events(builder, catalog, [day], floods)
    catalog.stand_ins = before
    (builder.workspace.warehouse / tried.file).unlink()
    if has_flood := builder.has_rows(f"({flooding})"):
        note(flooding, str(day))
    return has_flood
