"""From logged views and clicks to the views that count, each clicked or not."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from datetime import date, timedelta

from clicklens.settings.warehouse import FloodSettings
from clicklens.warehouse.days.stand_ins import BLOCKED, show_events
from clicklens.warehouse.storage.catalog import Catalog, Logged
from clicklens.warehouse.storage.session import Session

BATCH_ROWS = 4_000_000
"""Small days are built together, up to this many rows, to save each query's fixed cost."""


def judge_events(
    session: Session, catalog: Catalog, days: Collection[date], floods: FloodSettings
) -> None:
    """Define `judged_views` for these days, and the tables of what was ruled out on the way."""

    def active(kind: str, *shifts: int) -> Logged:
        return catalog.active(kind, set(days).union(*(shifted(days, by) for by in shifts)))

    views, clicks = active("views"), active("clicks", 1)
    nearby = {*days, *shifted(days, -1), *shifted(days, 1)}
    show_events(session, catalog, "logged_views", "views", views, nearby)
    show_events(session, catalog, "nearby_views", "views", active("views", -1, 1), nearby)
    show_events(session, catalog, "logged_clicks", "clicks", clicks, nearby)
    session.compute("duplicate_views", only_if=views)
    session.compute("matched_clicks", "loose_clicks", only_if=clicks)
    session.define("counted_views")
    session.compute(
        "inferred_clicks", "inferred_clickers", only_if=session.has_rows("loose_clicks")
    )
    session.define("credited_views")

    _find_heavy_use(session, sum(rows.counted for _, rows in views), floods)
    session.compute("floods", only_if=session.has_rows("heavy_use"))
    session.define("judged_views")


def _find_heavy_use(session: Session, views: int, floods: FloodSettings) -> None:
    """Two cheap counts name the suspects, so that only their views need an exact one."""
    # An ordinary bucket then holds a quarter of the limit.
    buckets = 1 + 4 * views // floods.max_views_per_job
    blocked = {"blocked_users": [*floods.blocked_users, BLOCKED]}
    session.set(**floods.model_dump(mode="json") | blocked, buckets=buckets)
    session.run("bucket_of")
    session.run("is_shared")
    session.define("click_credits")
    session.compute("busy_users", only_if=views and floods.enabled)
    # Up to four million buckets are counted in an array, with no hash table.
    session.connection.execute("set perfect_ht_threshold = 22")
    session.compute("busy_buckets", only_if=views and floods.enabled)
    session.connection.execute("reset perfect_ht_threshold")
    has_suspects = session.has_rows("busy_users") or session.has_rows("busy_buckets")
    session.compute("heavy_use", only_if=has_suspects)


def batches_of_days(days: list[date], rows: Counter[date]) -> Iterator[list[date]]:
    batch: list[date] = []
    size = 0
    for day in days:
        if batch and size + rows[day] > BATCH_ROWS:
            yield batch
            batch, size = [], 0
        batch.append(day)
        size += rows[day]
    if batch:
        yield batch


def shifted(days: Iterable[date], by: int) -> set[date]:
    return {day + timedelta(by) for day in days}
