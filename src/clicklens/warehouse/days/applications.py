"""Credit each application to its click.

An application may come weeks after its view, and a large day is too costly to build again for it.
So each day keeps its clicked views, and the credits are stored by the day of the application. The
days are credited in order. None looks at a later one, so no later row can change its credits.

A column and a file may tell of the same applications. So a file's application first looks for one
that a column told of, and *confirms* it by a credit of 0. Only the others count.
"""

from collections import defaultdict
from collections.abc import Collection
from datetime import date, timedelta

from clicklens.settings import Settings
from clicklens.warehouse.storage.building import Builder
from clicklens.warehouse.storage.catalog import Catalog
from clicklens.warehouse.storage.entries import CreditedDay
from clicklens.warehouse.storage.parts import days_with_user_ids
from clicklens.warehouse.storage.session import Session

_OF_THE_CLICK = "clicks.day as view_day, clicks.click, job_id, position, query, context, left_out"


def days_lacking_clicked(catalog: Catalog, window_days: int) -> list[date]:
    """The days that applications may belong to, and that were built before there were any."""
    days = _view_days({rows.day for _, rows in catalog.active("applications")}, window_days)
    return [
        day
        for day, built in catalog.days.items()
        if day in days and built.totals.clicks and not (built.clicked or built.is_expired)
    ]


def credit_applications(
    builder: Builder, catalog: Catalog, since: date, settings: Settings
) -> None:
    """Bring `catalog.credited` up to date with a change to the days from `since` on."""
    window_days, expired = settings.applications.window_days, catalog.expired_days()
    if catalog.application_days != window_days:
        since = date.min
    logged_days = {rows.day for _, rows in catalog.active("applications")}
    days = logged_days.union(catalog.credited, (d for d in catalog.days if catalog.days[d].clicked))
    catalog.application_days = window_days if days else None
    final = expired.union(day for day, own in catalog.credited.items() if own.is_expired)
    if not (days := {day for day in days - final if day >= since}):
        return

    view_days = _view_days(days, window_days)
    _start_credits(builder, catalog, days, view_days)
    events = [*catalog.active("views", view_days), *catalog.active("clicks", view_days)]
    with_users = days_with_user_ids(builder.workspace, events)
    builder.set(shared_ids=list(settings.floods.shared_ids))
    builder.run("is_shared")
    applications = catalog.active("applications", view_days)
    # The column of a clicks file is stored as rows of applications.
    of_files = [one for one in applications if catalog.files[one[0]].kind != "clicks"]
    of_clicks = [one for one in applications if catalog.files[one[0]].kind == "clicks"]
    builder.show_logged("of_clicks", "applications", of_clicks)
    builder.view("told_by_clicks", "select job_id, timestamp from of_clicks")
    uncounted = {}
    for day in sorted(days & logged_days):
        builder.set(
            day=day,
            first_click_day=day - timedelta(window_days),
            are_users_logged=not with_users.isdisjoint(_view_days([day], window_days)),
        )
        counts = []
        for logged, confirms in (of_clicks, False), (of_files, _has_column(catalog, day)):
            if of_day := [one for one in logged if one[1].day == day]:
                builder.show_logged("logged_applications", "applications", of_day)
                counts.append(_credit_day(builder, confirms))
        uncounted[day] = sum(one for one, _ in counts), sum(one for _, one in counts)

    rows = "(from credits where list_contains(getvariable('days'), day))"
    parts = builder.write_days(rows, "credits", "credits", sorted(days))
    by_view_day: dict[date, dict[date, int]] = defaultdict(dict)
    sums = f"select day, view_day, sum(applications) from {rows} group by all order by all"
    for day, view_day, count in builder.connection.execute(sums).fetchall():
        by_view_day[day][view_day] = count
    credited = {day: own for day, own in catalog.credited.items() if day not in days}
    for day in parts.keys() | uncounted.keys():
        repeats, uncredited = uncounted.get(day, (0, 0))
        credited[day] = CreditedDay(
            credits=parts.get(day),
            by_view_day=by_view_day[day],
            repeats=repeats,
            uncredited=uncredited,
        )
    catalog.credited = dict(sorted(credited.items()))


def show_credits(session: Session, catalog: Catalog, days: Collection[date], last: date) -> None:
    """Define `stored.credits`, with all that views of these days had at the end of `last`."""
    session.connection.execute("create schema if not exists stored")
    session.show("stored.credits", "credits", catalog.credits(days, last))


def find_applied_views(
    session: Session, catalog: Catalog, days: Collection[date], last: date
) -> None:
    """Make the table `applied_views` for these days, as things stood at the end of `last`."""
    show_credits(session, catalog, days, last)
    session.show("stored.day_clicks", "day_clicks", catalog.clicked(days))
    session.compute("applied_views")


def _view_days(days: Collection[date], window_days: int) -> set[date]:
    """The days whose views may be credited. A view may be of the day before its click."""
    return {day - timedelta(back) for day in days for back in range(window_days + 2)}


def _start_credits(
    builder: Builder, catalog: Catalog, days: set[date], view_days: set[date]
) -> None:
    """Make the table `credits`: those that stand, and those that these days' columns give."""
    expired = catalog.expired_days()
    standing = [
        own.credits
        for day, own in catalog.credited.items()
        if own.credits and not (expired if day in days else view_days).isdisjoint(own.by_view_day)
    ]
    builder.set(days=sorted(days), expired=sorted(expired))
    builder.show("earlier_credits", "credits", standing)
    builder.show("clicked_parts", "day_clicks", catalog.clicked(sorted(view_days)))
    builder.connection.execute(
        f"""create or replace temp table stored_clicks as from clicked_parts;
        create or replace temp table credits as
        from earlier_credits
        where not list_contains(getvariable('days'), day)
            or list_contains(getvariable('expired')::date[], view_day);
        insert into credits by name
        select day, {_OF_THE_CLICK}, coalesce(timestamp, clicked_at) as applied_at, applications
        from stored_clicks as clicks
        where applications > 0 and list_contains(getvariable('days'), day)"""
    )


def _has_column(catalog: Catalog, day: date) -> bool:
    """Whether the newest logs up to this day have a column of applications."""
    logs = [
        (rows.day, file.has_application_column)
        for _, file in catalog.counting()
        for rows in file.logged
        if rows.kind != "applications"
        and rows.day <= day
        and rows.day in (file.delivered_days or [rows.day])
    ]
    return max(logs, default=(day, False))[1]


def _credit_day(builder: Builder, confirms: bool) -> tuple[int, int]:
    """Add one day's credits. Returns the numbers of repeats, and of those that found no click."""

    def add(name: str, is_confirming: bool = False) -> int:
        builder.set(is_confirming=is_confirming)
        builder.compute(name)
        insert = f"""insert into credits by name
            select getvariable('day') as day, {_OF_THE_CLICK}, applied_at,
                {int(not is_confirming)} as applications
            from {name} as found
            join recent_clicks as clicks on clicks.day = view_day and clicks.click = found.click"""
        return int(builder.connection.execute(insert).fetchall()[0][0])

    builder.compute("recent_clicks", "matched_applications")
    [(named, others, has_loose)] = builder.connection.execute(
        """select count(*) filter (not needs_click), count(*) filter (needs_click), max(is_loose)
        from matched_applications"""
    ).fetchall()
    if confirms:
        add("named_credits", is_confirming=True)
    repeats, confirmed = named - add("named_credits"), 0
    if has_loose:
        builder.compute("recent_clicks")  # the named applications have taken some
        if confirms:
            confirmed = add("loose_credits", is_confirming=True)
            builder.connection.execute(
                "delete from matched_applications "
                "where rowid in (select application from loose_credits)"
            )
        others -= add("loose_credits")
    return repeats + confirmed, others - confirmed
