"""From logged views and clicks to the views that count, each clicked or not."""

from collections.abc import Collection, Iterable
from datetime import date, timedelta

from clicklens.settings.warehouse import FloodSettings
from clicklens.warehouse.catalog import Catalog, Logged
from clicklens.warehouse.session import Session


def judge_events(
    session: Session, catalog: Catalog, days: Collection[date], floods: FloodSettings
) -> None:
    """Define `judged_views` for these days, and the tables of what was ruled out on the way."""

    def active(kind: str, *shifts: int) -> Logged:
        return catalog.active(kind, set(days).union(*(shifted(days, by) for by in shifts)))

    views, clicks = active("views"), active("clicks", 1)
    session.show_logged("logged_views", "views", views)
    session.show_logged("nearby_views", "views", active("views", -1, 1))
    session.show_logged("logged_clicks", "clicks", clicks)
    session.compute("duplicate_views", only_if=views)
    session.compute("matched_clicks", "loose_clicks", only_if=clicks)
    session.define("counted_views")
    session.compute(
        "inferred_clicks", "inferred_clickers", only_if=session.has_rows("loose_clicks")
    )
    session.define("credited_views")

    session.set(**floods.model_dump(mode="json"))
    session.compute("heavy_use", only_if=views and floods.enabled)
    session.compute("floods", only_if=session.has_rows("heavy_use"))
    session.define("judged_views")


def shifted(days: Iterable[date], by: int) -> set[date]:
    return {day + timedelta(by) for day in days}
