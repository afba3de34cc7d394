"""Stored models on the views of days that they have not learned from."""

from collections.abc import Collection, Iterable
from datetime import date
from typing import Literal

from clicklens.ctr.ad.model.summary import ModelSummary
from clicklens.ctr.monitoring.losses import (
    LEAST_APPLICATIONS,
    PairedLosses,
    losses_by_job,
    measure_applications,
    measure_search,
    pair_losses,
)
from clicklens.ctr.monitoring.measure import Measure
from clicklens.ctr.monitoring.samples import ShownAds, sample_views
from clicklens.documents import Figures
from clicklens.errors import ClicklensError
from clicklens.lifecycle.days.exclusions import exclusions
from clicklens.lifecycle.days.windows import WindowBounds
from clicklens.lifecycle.measuring.applications import outages_in
from clicklens.lifecycle.stored import (
    application_summary,
    has_search_model,
    load_ad_model,
    load_search_model,
)
from clicklens.store.artifacts import Artifact
from clicklens.warehouse import Warehouse

_MOST_DAYS = 7


class ModelComparison(Figures):
    compared: Literal["search models", "ad models"]
    days: list[date]
    losses: PairedLosses
    applications: PairedLosses | None
    """Per click, of the applications that came on their click's day. Read clicks for its views."""


def compare_models(warehouse: Warehouse, a: Artifact, b: Artifact) -> ModelComparison:
    """Compare the two on the first sound days that neither has learned from."""
    learned_until = max(ModelSummary.read(model).day for model in (a, b))
    later = [day for day in sound_days(warehouse) if day > learned_until][:_MOST_DAYS]
    if not later:
        raise ClicklensError(
            f"There are no views that neither model learned from: no sound day after "
            f"{learned_until} is loaded. Load the next day with `clicklens ingest`, or compare "
            "models of an earlier day (`clicklens run --day D --no-promote`)."
        )
    outages = outages_in(warehouse, WindowBounds.of(warehouse, later[-1]))
    if found := compare_on(a, b, (shown_on(warehouse, day) for day in later), outages):
        return found
    raise ClicklensError(f"The days after {learned_until} show too few jobs to compare models on.")


def judge_on_views(
    warehouse: Warehouse,
    day: date,
    model: Artifact,
    older: Artifact | None,
    outages: Collection[date],
) -> list[Measure]:
    """The search model's loss and calibration on the day, and `model` against an older one."""
    search, older = load_search_model(model), None if older == model else older
    if not ((search or older) and (shown := shown_on(warehouse, day))):
        return []
    measures = []
    if search:
        ad_model, limits = load_ad_model(model), warehouse.context.settings.monitoring
        constant = ad_model.overall_rate * shown.seen(ad_model.position)
        chances = shown.chances(ad_model, search)
        measures += measure_search(shown, chances[0], constant, search.day, limits)
        if (learned := application_summary(model)) and day not in outages:
            by_tonight = learned.same_day_share * chances[1, shown.is_clicked]
            measures += measure_applications(shown.of_clicks(), by_tonight, limits)
    if older and (found := compare_on(model, older, [shown], outages)):
        losses = found.losses
        value, low, high = (
            each / losses.log_loss_b for each in (losses.difference, losses.low, losses.high)
        )
        measures.append(Measure("against_last_week", older.version, value, low, high))
    return measures


def compare_on(
    a: Artifact, b: Artifact, days: Iterable[ShownAds | None], outages: Collection[date]
) -> ModelComparison | None:
    """Compare their search models if both have one, and else their ad models."""
    have_search = has_search_model(a) and has_search_model(b)
    models = [(load_ad_model(m), load_search_model(m) if have_search else None) for m in (a, b)]
    shares = [learned.same_day_share for learned in map(application_summary, (a, b)) if learned]
    of_clicks, of_applications = {}, []
    for shown in filter(None, days):
        chances = [shown.chances(*pair) for pair in models]
        of_clicks[shown.day] = losses_by_job(shown, *(one[0] for one in chances))
        if len(shares) == len(models) and shown.day not in outages and shown.is_clicked.any():
            same_day = (
                share * one[1, shown.is_clicked] for share, one in zip(shares, chances, strict=True)
            )
            of_applications.append(losses_by_job(shown.of_clicks(), *same_day))
    if not (of_clicks and (losses := pair_losses(list(of_clicks.values())))):
        return None
    applied = pair_losses(of_applications) if of_applications else None
    return ModelComparison(
        compared="search models" if have_search else "ad models",
        days=list(of_clicks),
        losses=losses,
        applications=applied if applied and applied.clicks >= LEAST_APPLICATIONS else None,
    )


def shown_on(warehouse: Warehouse, day: date) -> ShownAds | None:
    """The day's views, or a sample of a large day's, with the jobs as they stood."""
    with warehouse.window(day, 1) as connection:
        rows = sample_views(connection)
        return ShownAds.of(rows, connection, warehouse.context.workspace.cache) if rows else None


def sound_days(warehouse: Warehouse) -> list[date]:
    """The loaded days that are not kept out of training."""
    left_out = {*exclusions(warehouse), *warehouse.stray_days(), warehouse.unfinished_day()}
    return [day for day in warehouse.days() if day not in left_out]
