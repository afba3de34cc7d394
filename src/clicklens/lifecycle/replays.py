"""Replay the warehouse's pages in a stored model's order, or say why the logs cannot tell."""

from collections.abc import Iterator
from dataclasses import astuple
from datetime import date, timedelta
from functools import partial

import numpy as np
import pyarrow as pa

from clicklens.context import Context
from clicklens.ctr.arrays import Floats
from clicklens.ctr.data.aggregates import apply_filter, counts_by_position, gather_placements
from clicklens.ctr.model.position import position_effects
from clicklens.ctr.model.position_effects import PositionEffects
from clicklens.ctr.model.summary import ModelSummary
from clicklens.ctr.monitoring.samples import PageCounts, ShownAds, sample_pages
from clicklens.ctr.search.replay import LARGEST_RATIO, Lift, MovedClicks, Replay, estimate_lift
from clicklens.errors import ClicklensError, UsageError
from clicklens.lifecycle.comparisons import sound_days
from clicklens.lifecycle.exclusions import exclusions
from clicklens.lifecycle.monitoring import model_to_monitor
from clicklens.lifecycle.staleness import spans
from clicklens.lifecycle.stored import load_ad_model, load_search_model
from clicklens.lifecycle.windows import WindowBounds
from clicklens.store.artifacts import Artifact
from clicklens.warehouse import Warehouse

_LEAST_CLICKED_PAGES = 30
_CURVE_ROWS = 2_000_000  # more than a model's curve needs, since the lift is sensitive to it
_LOOSE_POWER = 0.1


def replay_days(
    context: Context, start: date | None, end: date | None, version: str | None
) -> Replay:
    """By default the newest day, and for each day the model that was live before it."""
    warehouse = Warehouse.open(context)
    if (end := end or warehouse.newest_day()) is None:
        raise ClicklensError(f"{context.workspace.root} holds no views. Run `clicklens run` first.")
    if (start := start or end) > end:
        raise UsageError(f"--start {start} is after the last day, {end}.")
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
        "Left out, as they are of training: {}.": loaded - {*days},
        "Left out, as no model was live before them: {}.": {*days} - {*models},
        "The model has learned from {} or later, so the lift flatters it.": learned,
    }
    found = replay_pages(warehouse, models)
    notes = [remark.format(spans(sorted(some))) for remark, some in remarks.items() if some]
    return found.model_copy(update={"notes": (*found.notes, *notes)})


def replay_pages(warehouse: Warehouse, models: dict[date, Artifact]) -> Replay:
    """Each day's pages meet that day's model. One position curve, of the last day, serves all."""
    by_chance, by_bid, counts = [], [], []
    for day, model in models.items():
        with warehouse.pages(day, day) as connection:
            count, rows = sample_pages(connection)
        counts.append(astuple(count))
        if not len(rows):
            continue
        with warehouse.window(day, 1) as connection:
            shown = ShownAds.of(rows, connection, warehouse.context.workspace.cache)
        chance = _chance_if_seen(warehouse, model, shown, day)
        logged = rows["page"].to_numpy(), rows["position"].to_numpy(), rows["clicked"].to_numpy()
        weight = count.with_clicks / len(rows["page"].unique())
        by_chance.append(MovedClicks.by_scores(*logged, chance, weight))
        by_bid.append(MovedClicks.by_scores(*logged, chance * shown.bids(), weight))

    total, settings = PageCounts(*np.sum(counts, axis=0).tolist()), warehouse.context.settings
    versions = {day: model.version for day, model in models.items()}
    replay = partial(Replay, models=versions, pages=total.with_positions)
    if reason := _why_too_few(total):
        return replay(reason=reason)
    if (effects := curve_for_replay(warehouse, min(models), max(models))) is None:
        cause = (
            "ads change position too seldom to show what a position is worth. Set position.curve, "
            "or rank some searches with exploration"
            if settings.position.enabled
            else "position.enabled is false, so there is no position curve"
        )
        return replay(reason=cause)
    lift, with_bids = (
        estimate_lift(MovedClicks.concatenate(days), effects, np.random.default_rng(settings.seed))
        for days in (by_chance, by_bid)
    )
    return replay(
        lift=lift,
        with_bids=None if with_bids == lift else with_bids,
        notes=tuple(_notes(lift, effects)),
    )


def _chance_if_seen(warehouse: Warehouse, model: Artifact, shown: ShownAds, day: date) -> Floats:
    """By the search model or, without one, the ad model's CTR adjusted up to the day before."""
    if search := load_search_model(model):
        return shown.chances_if_seen(search)
    before = WindowBounds.of(warehouse, day - timedelta(1))
    with warehouse.window(before.day, before.window_days, before.excluded) as connection:
        record = counts_by_position(connection, _numbered(shown.jobs.ids))
    ad_model = load_ad_model(model)
    return ad_model.update(ad_model.predict(shown.jobs), record).mean[shown.ad]


def curve_for_replay(warehouse: Warehouse, first: date, last: date) -> PositionEffects | None:
    """From the window that ends on `last`, stretched if need be to reach back to `first`."""
    settings = warehouse.context.settings
    days = max(settings.window_days, (last - first).days + 1)
    with warehouse.window(last, days, exclusions(warehouse, last, days)) as connection:
        jobs = apply_filter(connection, settings.filter)
        placements = gather_placements(connection, jobs, _CURVE_ROWS)
    return position_effects(placements, settings.position)


def _numbered(ids: pa.ChunkedArray) -> pa.Table:
    return pa.table({"job": np.arange(len(ids), dtype=np.int32), "job_id": ids})


def _why_too_few(pages: PageCounts) -> str | None:
    if not pages.with_several_ads:
        return "they hold no pages of results. Log a search_id with each view"
    if not pages.with_positions:
        return "their pages have no positions. Log each view's position"
    if pages.with_clicks < _LEAST_CLICKED_PAGES:
        return (
            f"a replay needs {_LEAST_CLICKED_PAGES} pages with several ads and a click, and they "
            f"hold {pages.with_clicks}. Replay more days, or log a search_id with each view"
        )
    return None


def _notes(lift: Lift, effects: PositionEffects) -> Iterator[str]:
    if lift.clipped:
        yield (
            f"{lift.clipped:,} of the clicks would have counted more than {LARGEST_RATIO:.0f} "
            "times and were clipped to that, so the lift may be understated."
        )
    if not effects.covariance.any():
        yield ("The interval takes position.curve as exact.")
    elif effects.power_error > _LOOSE_POWER:
        yield (
            "Ads seldom change position for one query, so the position curve is loosely known and "
            "the interval is wide. Ranking some searches with exploration would narrow it."
        )
