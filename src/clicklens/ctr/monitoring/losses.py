"""Log loss on views that a model has not seen: of the search model, and of two models side by side.

Errors allow for the correlation among an employer's views, as `estimates` explains.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clicklens.ctr.arrays import Floats, Ints
from clicklens.ctr.estimates import cluster_ids, log_click_rate, numbered, ratio_of_sums
from clicklens.ctr.monitoring.measure import RISK, Measure, as_factor, departs
from clicklens.ctr.monitoring.samples import ShownAds
from clicklens.ctr.search.training.validation import log_losses
from clicklens.ctr.search.views import LoggedViews
from clicklens.ctr.wording import less_error
from clicklens.documents import Figures
from clicklens.settings.monitoring import MonitorSettings

NEW_ADS = "new ads"
LEAST_APPLICATIONS = 10


class PairedLosses(Figures):
    """Two models' log loss per view, and the first's less the second's with a 95% interval."""

    views: int
    clicks: int
    log_loss_a: float
    log_loss_b: float
    difference: float
    low: float
    high: float


def measure_search(
    shown: ShownAds, chance: Floats, constant: Floats, learned_until: date, limits: MonitorSettings
) -> list[Measure]:
    """The search model's log loss, its gain over `constant`, and its calibration."""
    logged, groups = shown.logged(), numbered(cluster_ids(shown.jobs))[shown.ad]
    views, clicks = logged.shown, logged.clicks
    loss = ratio_of_sums(log_losses(logged, chance), views, groups)
    worse = "The model predicted clicks clearly worse than position alone does"
    measures = [
        Measure("search_log_loss", None, loss.value, *loss.interval(RISK)),
        _gain("search_gain", logged, chance, constant, groups, worse),
    ]

    is_new = pc.greater(shown.jobs.attributes["posted_at"], learned_until).fill_null(False)
    segments = {None: np.ones(len(views), bool), NEW_ADS: is_new.to_numpy()[shown.ad]}
    for segment, rows in segments.items():
        if not rows.any():
            continue
        predicted = (chance * views)[rows]
        rate = log_click_rate(clicks[rows], predicted, groups[rows])
        calibration = replace(rate, value=-rate.value)
        is_off = departs(calibration, math.log(limits.calibration))
        has_alert = any(measure.alert for measure in measures[2:])
        alert = (
            f"The model predicted {predicted.sum():,.0f} clicks on the day's "
            f"{segment or 'ads'}, and they got {clicks[rows].sum():,.0f}."
            if is_off and not has_alert
            else None
        )
        measures.append(Measure("search_calibration", segment, *as_factor(calibration), alert))
    return measures


def measure_applications(
    clicks: ShownAds, chance: Floats, limits: MonitorSettings
) -> list[Measure]:
    """The gain over one rate and the calibration, for what `ShownAds.of_clicks` gives.

    `chance` is that of an application which is in the logs by now. The one rate is its mean.
    """
    logged, groups = clicks.logged(), numbered(cluster_ids(clicks.jobs))[clicks.ad]
    predicted, came = chance @ logged.shown, logged.clicks.sum()
    if max(predicted, came) < LEAST_APPLICATIONS:
        return []
    rate = log_click_rate(logged.clicks, chance * logged.shown, groups)
    calibration = replace(rate, value=-rate.value)
    off = (
        f"The model expected {predicted:,.0f} applications from the day's clicks by the end of "
        f"the day, and {came:,.0f} came."
    )
    alert = off if departs(calibration, math.log(limits.calibration)) else None
    one_rate = np.full(len(chance), predicted / logged.shown.sum())
    worse = "The model predicted applications clearly worse than one rate for all clicks"
    return [
        _gain("application_gain", logged, chance, one_rate, groups, worse),
        Measure("application_calibration", None, *as_factor(calibration), alert),
    ]


def _gain(
    metric: str, logged: LoggedViews, chance: Floats, constant: Floats, groups: Ints, worse: str
) -> Measure:
    share = ratio_of_sums(log_losses(logged, chance), log_losses(logged, constant), groups)
    gain = replace(share, value=1 - share.value)
    low, high = gain.interval(RISK)
    alert = f"{worse} ({less_error(gain.value)})." if high < 0 else None
    return Measure(metric, None, gain.value, low, high, alert)


def without_needless_alerts(measures: list[Measure]) -> list[Measure]:
    """Where there is a search model, it decides whether the ad model's calibration is an alert.

    The ad model knows nothing of age, so where new ads click more it is always low on them. If
    both models are off, one alert says so.
    """
    of_search = [measure for measure in measures if measure.metric == "search_calibration"]
    of_ads = [m for m in measures if m.metric == "calibration" and m.alert and not m.segment]
    if not (of_search and of_ads):
        return measures
    redundant = of_search if any(measure.alert for measure in of_search) else of_ads
    return [replace(m, alert=None) if m in redundant else m for m in measures]


def losses_by_job(shown: ShownAds, chance_a: Floats, chance_b: Floats) -> pa.Table:
    logged = shown.logged()
    totals = {
        "views": logged.shown,
        "clicks": logged.clicks,
        "a": log_losses(logged, chance_a),
        "b": log_losses(logged, chance_b),
    }
    columns = {
        name: np.bincount(shown.ad, values, len(shown.jobs)) for name, values in totals.items()
    }
    return pa.table({"cluster": cluster_ids(shown.jobs).cast(pa.string()), **columns})


def pair_losses(days: Sequence[pa.Table]) -> PairedLosses | None:
    """From each day's `losses_by_job`. None if the jobs are too few for an interval."""
    jobs = pa.concat_tables(days)
    views, clicks, a, b = (jobs[name].to_numpy() for name in ("views", "clicks", "a", "b"))
    difference = ratio_of_sums(a - b, views, numbered(jobs["cluster"]))
    if difference.groups < 2:
        return None
    low, high = difference.interval(0.05)
    return PairedLosses(
        views=round(views.sum()),
        clicks=round(clicks.sum()),
        log_loss_a=a.sum() / views.sum(),
        log_loss_b=b.sum() / views.sum(),
        difference=difference.value,
        low=low,
        high=high,
    )
