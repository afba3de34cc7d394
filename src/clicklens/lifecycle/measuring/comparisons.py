"""Stored models on the views of days that they have not learned from."""

from collections.abc import Iterable
from datetime import date
from itertools import starmap
from typing import Literal

from clicklens.ctr.ad.model.summary import ModelSummary
from clicklens.ctr.monitoring.losses import PairedLosses, losses_by_job, measure_search, pair_losses
from clicklens.ctr.monitoring.measure import Measure
from clicklens.ctr.monitoring.samples import ShownAds, sample_views
from clicklens.documents import Figures
from clicklens.errors import ClicklensError
from clicklens.lifecycle.days.exclusions import exclusions
from clicklens.lifecycle.stored import has_search_model, load_ad_model, load_search_model
from clicklens.store.artifacts import Artifact
from clicklens.warehouse import Warehouse

_MOST_DAYS = 7


class ModelComparison(Figures):
    compared: Literal["search models", "ad models"]
    days: list[date]
    losses: PairedLosses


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
    if found := compare_on(a, b, (shown_on(warehouse, day) for day in later)):
        return found
    raise ClicklensError(f"The days after {learned_until} show too few jobs to compare models on.")


def judge_on_views(
    warehouse: Warehouse, day: date, model: Artifact, older: Artifact | None
) -> list[Measure]:
    """The search model's loss and calibration on the day, and `model` against an older one."""
    search, older = load_search_model(model), None if older == model else older
    if not ((search or older) and (shown := shown_on(warehouse, day))):
        return []
    measures = []
    if search:
        ad_model, limits = load_ad_model(model), warehouse.context.settings.monitoring
        constant = ad_model.overall_rate * shown.seen(ad_model.position)
        measures += measure_search(
            shown, shown.chances(ad_model, search), constant, search.day, limits
        )
    if older and (found := compare_on(model, older, [shown])):
        losses = found.losses
        value, low, high = (
            each / losses.log_loss_b for each in (losses.difference, losses.low, losses.high)
        )
        measures.append(Measure("against_last_week", older.version, value, low, high))
    return measures


def compare_on(a: Artifact, b: Artifact, days: Iterable[ShownAds | None]) -> ModelComparison | None:
    """Compare their search models if both have one, and else their ad models."""
    have_search = has_search_model(a) and has_search_model(b)
    models = [(load_ad_model(m), load_search_model(m) if have_search else None) for m in (a, b)]
    by_day = {
        shown.day: losses_by_job(shown, *starmap(shown.chances, models)) for shown in days if shown
    }
    if not (by_day and (losses := pair_losses(list(by_day.values())))):
        return None
    return ModelComparison(
        compared="search models" if have_search else "ad models",
        days=list(by_day),
        losses=losses,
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
