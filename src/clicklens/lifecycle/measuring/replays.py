"""Replay the warehouse's pages in a stored model's order, or say why the logs cannot tell."""

from collections.abc import Iterator
from dataclasses import astuple
from datetime import date, timedelta
from functools import partial

import numpy as np
import pyarrow as pa

from clicklens.context import Context
from clicklens.ctr.ad.model.summary import ModelSummary
from clicklens.ctr.arrays import Floats, Mask
from clicklens.ctr.data.aggregates import apply_filter, gather_placements
from clicklens.ctr.position.curve import position_effects
from clicklens.ctr.position.effects import PositionEffects
from clicklens.ctr.search.views import Labels
from clicklens.errors import ClicklensError
from clicklens.evidence.pages import PageCounts, Pages, sample_pages
from clicklens.evidence.replay import LARGEST_RATIO, LEAST_CLICKED_PAGES, Forecast, Replay, forecast
from clicklens.lifecycle.days.staleness import spans
from clicklens.lifecycle.days.windows import WindowBounds
from clicklens.lifecycle.measuring.comparisons import sound_days
from clicklens.lifecycle.measuring.experiments import chosen_days
from clicklens.lifecycle.measuring.monitoring import model_to_monitor
from clicklens.lifecycle.measuring.served import as_served
from clicklens.lifecycle.stored import application_summary
from clicklens.settings.ctr import PositionSettings
from clicklens.sql import query
from clicklens.store.artifacts import Artifact
from clicklens.warehouse import Warehouse

_CURVE_ROWS = 2_000_000  # more than a model's curve needs, since the lift is sensitive to it
_LOOSEST_POWER = 0.1  # the standard error of the curve's power, past which there is no forecast
_SAME_ORDER = 0.85  # the share of neighbouring ads in the model's order; chance gives a half
_NOTABLE_STOPPING = 0.25
_REMEDY = "A control group measures the lift, and position.curve would allow a forecast"


def replay_days(
    context: Context, start: date | None, end: date | None, version: str | None
) -> Replay:
    """By default the newest day, and for each day the model that was live before it."""
    warehouse = Warehouse.open(context)
    start, end = chosen_days(warehouse, start, end, usual_days=1)
    loaded = {day for day in warehouse.days() if start <= day <= end}
    if not (days := sorted(loaded.intersection(sound_days(warehouse)))):
        raise ClicklensError(
            f"No sound day from {start} to {end} is loaded. See `clicklens status`."
        )

    given = context.artifacts.get("model", version) if version else None
    models = {day: model for day in days if (model := given or model_to_monitor(context, day))}
    if not models:
        raise ClicklensError(
            f"No model was live before {days[-1]}. Train one on an earlier day with `clicklens run "
            f"--day {days[0] - timedelta(1)}`, or name one with --model."
        )
    learned = {day for day in days if given and day <= ModelSummary.read(given).day}
    remarks = {
        "These days are left out, as they are kept out of training: {}.": loaded - {*days},
        "Left out, as no model was live before them: {}.": {*days} - {*models},
        "The model has learned from {} or later, so the lift flatters it.": learned,
    }
    found = replay_pages(warehouse, models)
    notes = [remark.format(spans(some)) for remark, some in remarks.items() if some]
    return found.model_copy(update={"notes": (*found.notes, *notes)})


def replay_pages(warehouse: Warehouse, models: dict[date, Artifact]) -> Replay:
    """Reorder each day's pages by that day's model, with one position curve for all days.

    Applications count if they came by the end of the last of the days.
    """
    counts, days, searches = [], {}, []
    for day, model in models.items():
        with warehouse.pages([day], max(models)) as connection:
            count, rows = sample_pages(connection)
        counts.append(astuple(count))
        if not len(rows):
            continue
        pages = as_served(warehouse, model, rows)
        if (is_by_engine := _is_by_engine(pages, rows)).any():
            days[day] = pages.take(is_by_engine)
            searches.append(rows.select(["job_id", "query", "context"]).filter(is_by_engine))

    replay = partial(Replay, models={day: models[day].version for day in days or models}, pages=0)
    if reason := _why_no_pages(PageCounts(*np.sum(counts, axis=0).tolist())):
        return replay(reason=reason)
    if not days:
        reason = "the pages are in the model's order already. A control group measures what it wins"
        return replay(reason=reason, is_model_served=True)
    pages = Pages.concatenate([*days.values()])
    replay = partial(replay, pages=round(pages.weight[np.unique(pages.page, True)[1]].sum()))
    settings, rows = warehouse.context.settings, pa.concat_tables(searches)
    if reason := _why_not(pages, rows, settings.position):
        return replay(reason=reason)
    effects, spreads = _position_curve(warehouse, min(days), max(days), rows)
    if effects is None or effects.power_error > _LOOSEST_POWER:
        cause = "ads change position too seldom for one query to show what a position is worth"
        return replay(reason=f"{cause}. {_REMEDY}")
    found = forecast(pages, effects, spreads, np.random.default_rng(settings.seed))
    notes, goal = [*_notes(found, effects)], settings.ranking.goal
    unaware = [day for day in days if not application_summary(models[day])]
    if goal == "applications" and unaware:
        notes.append(
            f"The order of {spans(unaware)} is for clicks: its model knew no applications."
        )
    lifts = {"clicks": found.clicks, "applications": found.applications, "revenue": found.revenue}
    return replay(**lifts, goal=goal, notes=tuple(notes))


def _is_by_engine(pages: Pages, rows: pa.Table) -> Mask:
    """Which rows the engine ordered: those of arms that are not in the model's order already."""
    arm = Labels.of(rows["arm"]).codes
    agreement = np.array([pages.take(arm == one).share_in_order() for one in range(arm.max() + 1)])
    is_by_engine: Mask = agreement[arm] < _SAME_ORDER
    return is_by_engine


def _position_curve(
    warehouse: Warehouse, first: date, last: date, rows: pa.Table
) -> tuple[PositionEffects | None, Floats]:
    """The curve, and each row's weight in it. The window ends on `last`, and holds `first`."""
    settings = warehouse.context.settings
    if settings.position.curve:
        return position_effects(None, settings.position), np.ones(len(rows))
    days = max(settings.window_days, (last - first).days + 1)
    with WindowBounds.of(warehouse, last, days).open(warehouse) as connection:
        jobs = apply_filter(connection, settings.filter)
        placements = gather_placements(connection, jobs, _CURVE_ROWS)
        connection.register("replayed_rows", rows.append_column("number", [np.arange(len(rows))]))
        spreads = connection.sql(query("ctr/position_spreads")).to_arrow_table()["spread"]
    return position_effects(placements, settings.position), spreads.to_numpy()


def _why_no_pages(pages: PageCounts) -> str | None:
    if not pages.with_several_ads:
        return "they hold no pages of results. Log a search_id with each view"
    if not pages.with_positions:
        return "their pages have no positions. Log each view's position"
    return None


def _why_not(pages: Pages, rows: pa.Table, position: PositionSettings) -> str | None:
    if (clicked := len(np.unique(pages.page[pages.is_clicked]))) < LEAST_CLICKED_PAGES:
        return (
            f"it needs {LEAST_CLICKED_PAGES} pages in the engine's order with several ads and a "
            f"click, and they hold {clicked}. Replay more days"
        )
    if not position.enabled:
        return "position.enabled is false, so there is no position curve"
    if rows["query"].null_count > len(rows) / 2 and not position.curve:
        cause = "without the query, a position's worth cannot be told from how well an ad fits"
        return f"{cause}. Log the query. {_REMEDY}"
    return None


def _notes(found: Forecast, effects: PositionEffects) -> Iterator[str]:
    if found.least_stop >= _NOTABLE_STOPPING:
        yield f"About {found.stop:.0%} of users leave a page after a click. That is allowed for."
    if found.clipped:
        yield (
            f"{found.clipped:,} of the clicks would have counted more than {LARGEST_RATIO:.0f} "
            "times and were clipped to that, so the lift may be understated."
        )
    if not effects.covariance.any():
        yield "The interval takes position.curve as exact, users who stop included."
