"""Erase user ids: one user's on request, and everyone's once their days are old."""

from dataclasses import dataclass
from datetime import timedelta

from clicklens.context import Context
from clicklens.errors import ClicklensError
from clicklens.reading import EVENT_KINDS
from clicklens.settings.warehouse import FloodSettings
from clicklens.store.faults import explaining_faults
from clicklens.warehouse.committing import commit
from clicklens.warehouse.days.events import judge_events
from clicklens.warehouse.days.stand_ins import BLOCKED, KEYS
from clicklens.warehouse.storage.building import Builder
from clicklens.warehouse.storage.catalog import Catalog
from clicklens.warehouse.storage.entries import DayRows, LoadedFile, ParquetPart
from clicklens.warehouse.storage.forgotten import MASK, ForgottenUsers
from clicklens.warehouse.warehouse import Warehouse


@dataclass(frozen=True)
class Erasure:
    """The number of stored rows that held the id."""

    views: int
    clicks: int
    applications: int
    rejects: int
    warnings: list[str]


def forget(context: Context, user_id: str) -> Erasure:
    """Erase the id from the warehouse, and from all later loads. The caller holds the lock.

    The user's events stay, as those of nobody. Those that were left out stay out.
    """
    if not (user_id := user_id.strip()):
        raise ClicklensError("The user's id is empty. Give it as it stands in the logs.")
    with explaining_faults(context.workspace), commit(context) as (builder, catalog):
        forgotten = catalog.forgotten = catalog.forgotten or ForgottenUsers.nobody()
        forgotten.add(user_id)
        builder.set(user_id=user_id)
        _note_left_out(builder, catalog, user_id, context.settings.floods)
        warnings: list[str] = []
        erased = {kind: _erase_events(builder, catalog, kind, warnings) for kind in EVENT_KINDS}
        _erase_clicked(builder, catalog)
        rejects = _erase_rejects(builder, catalog, forgotten)
        for file in catalog.files:
            file.notes = forgotten.masked(file.notes)
        for refusal in (seen.refusal for seen in catalog.paths.values() if seen.refusal):
            [refusal.message] = forgotten.masked([refusal.message])
        catalog.needs_purge = True
    return Erasure(**erased, rejects=rejects, warnings=warnings)


def expire_events(context: Context) -> None:
    """Delete the events that are past `event_retention_days`. The caller holds the lock."""
    warehouse, kept_days = Warehouse.open(context), context.settings.event_retention_days
    if kept_days is None or (newest := warehouse.newest_day()) is None:
        return
    last = newest - timedelta(min(kept_days, newest.toordinal() - 1))

    def due(file: LoadedFile) -> list[DayRows]:
        return [rows for rows in file.logged if rows.kind in EVENT_KINDS and rows.day <= last]

    def has_old_rejects(file: LoadedFile) -> bool:
        """A rejected row has no day, so it goes with the first of its file's days."""
        is_dayless = file.kind != "jobs" and not file.logged
        return bool(file.rejects and (due(file) or is_dayless))

    files = warehouse.catalog.files
    if not any(has_old_rejects(each) or any(rows.part for rows in due(each)) for each in files):
        return
    with commit(context) as (_, catalog):
        for file in catalog.files:
            if has_old_rejects(file):
                file.rejects = None
            if file.conflict and due(file):
                file.leave_out_expired(due(file))
            for rows in due(file):
                rows.part = rows.remainder = None
                catalog.stand_ins.pop(rows.day, None)
                if built := catalog.days.get(rows.day):
                    built.is_expired, built.clicked = True, None
                if credited := catalog.credited.get(rows.day):
                    credited.is_expired = True
        catalog.needs_purge = True


def unless_forgotten(builder: Builder, forgotten: ForgottenUsers | None) -> str:
    """SQL for the column `user_id`, which is null for a forgotten user."""
    if forgotten is None:
        return "user_id"
    builder.set(salt=forgotten.salt, forgotten=" ".join(forgotten.digests))
    digests = "select unnest(string_split(getvariable('forgotten'), ' '))"
    return f"if(sha256(getvariable('salt') || user_id) in ({digests}), null, user_id)"


def without_forgotten(builder: Builder, rejects: str, forgotten: ForgottenUsers | None) -> str:
    """The name of a relation with these rejects, less the forgotten ids in their text."""
    if forgotten is None:
        return rejects
    import pyarrow as pa

    table = builder.connection.sql(f"from {rejects}").to_arrow_table()
    texts = forgotten.masked([text or "" for text in table["text"].to_pylist()])
    masked = table.drop_columns("text").append_column("text", pa.array(texts, pa.string()))
    builder.connection.register("masked_rejects", masked)
    return "masked_rejects"


def _note_left_out(builder: Builder, catalog: Catalog, user_id: str, floods: FloodSettings) -> None:
    """Give the user a stand-in on each day on which the user is blocked or has a flood."""
    is_blocked, own = user_id in floods.blocked_users, []
    days = [day for day, built in catalog.days.items() if is_blocked or built.totals.flood_users]
    for kind, key in KEYS.items():
        builder.show_logged(f"searched_{kind}", kind, catalog.active(kind, days))
        rows = f"searched_{kind} where user_id = getvariable('user_id')"
        own.append(f"select day, '{kind}' as kind, {key} from {rows}")
    run = builder.connection.execute
    run(f"create temp table own_events as {' union all '.join(own)}")
    for (day,) in run("select distinct day from own_events").fetchall():
        if not is_blocked:
            judge_events(builder, catalog, [day], floods)
            if not builder.has_rows("floods where actor = getvariable('user_id')"):
                continue
        earlier = catalog.stand_ins.get(day)
        builder.show("earlier", "stand_ins", [earlier] if earlier else [])
        stand_in = BLOCKED if is_blocked else f"{MASK} {day} {earlier.rows if earlier else 0}"
        rows = f"select kind, key, '{stand_in}' from own_events where day = '{day}'"
        part = builder.write(f"(from earlier union all {rows})", "stand_ins", f"stand-ins/{day}")
        assert part is not None
        catalog.stand_ins[day] = part


def _erase_events(builder: Builder, catalog: Catalog, kind: str, warnings: list[str]) -> int:
    """Write each part that holds the id again without it, be its rows replaced or not."""
    logged = [rows for file in catalog.files for rows in file.logged if rows.kind == kind]
    parts = list(dict.fromkeys(p for rows in logged for p in (rows.part, rows.remainder) if p))
    originals = {rows.part for rows in logged}
    builder.show("searched", kind, parts, numbered=True)
    other_ids = "view_id, search_id" + (", query, context" if kind == "views" else "")
    found = builder.connection.execute(
        f"""select part, count(*), bool_or(contains(concat({other_ids}), user_id))
        from searched where user_id = getvariable('user_id') group by part"""
    ).fetchall()
    rewritten: dict[ParquetPart | None, ParquetPart | None] = {}
    replaced = _without_id("user_id")
    if kind == "applications" and found:
        # Each keeps the time of its click in place of the id, so that it stays credited to it.
        builder.show("clicked", "day_clicks", catalog.clicked(catalog.days))
        replaced += """, if(user_id is distinct from getvariable('user_id'), latest_click, (
            select coalesce(max(clicked_at), 'epoch') from clicked
            where actor = getvariable('user_id') and job_id = held.job_id
                and clicked_at <= held.latest_click
        )) as latest_click"""
    for place, _, _ in found:
        builder.show("held", kind, [parts[place]])
        erased = f"(select * replace ({replaced}) from held)"
        rewritten[parts[place]] = builder.write(erased, kind, f"{kind}/{place}")
    for rows in logged:
        rows.part = rewritten.get(rows.part, rows.part)
        rows.remainder = rewritten.get(rows.remainder, rows.remainder)
    if any(is_embedded for _, _, is_embedded in found):
        warnings.append(
            f"The id's characters also occur within the {other_ids} of that user's {kind}. "
            "Those were left as they are."
        )
    return sum(count for place, count, _ in found if parts[place] in originals)


def _erase_clicked(builder: Builder, catalog: Catalog) -> None:
    builder.show("searched", "day_clicks", catalog.clicked(catalog.days))
    holding = "select distinct day from searched where getvariable('user_id') in (user_id, actor)"
    erased = f"(select * replace ({_without_id('user_id')}, {_without_id('actor')}) from held)"
    for (day,) in builder.connection.execute(holding).fetchall():
        builder.show("held", "day_clicks", catalog.clicked([day]))
        catalog.days[day].clicked = builder.write(erased, "day_clicks", f"clicked/{day}")


def _without_id(column: str) -> str:
    return f"nullif({column}, getvariable('user_id')) as {column}"


def _erase_rejects(builder: Builder, catalog: Catalog, forgotten: ForgottenUsers) -> int:
    files = [file for file in catalog.files if file.rejects]
    builder.show("searched", "rejects", [s.rejects for s in files if s.rejects], numbered=True)
    holding = "select part, text from searched where contains(text, getvariable('user_id'))"
    found = builder.connection.execute(holding).fetchall()
    masked = forgotten.masked([text for _, text in found])
    places = [place for (place, text), after in zip(found, masked, strict=True) if after != text]
    for place in set(places):
        rejects = f"(from searched where part = {place} order by line)"
        rejects = without_forgotten(builder, rejects, forgotten)
        files[place].rejects = builder.write(rejects, "rejects", f"rejects/{place}")
    return len(places)
