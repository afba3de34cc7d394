"""How well the model predicted the clicks of new jobs: its gain, and its calibration.

A job is judged once, on its first day, by the model that was live then. Those outcomes are kept,
so that a day with few new jobs can be pooled with earlier days, whose models were different.
"""

import math
from collections import Counter
from dataclasses import replace
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import expit, logit

from clicklens.ctr.ad.model.ad_model import AdModel
from clicklens.ctr.ad.validation.divergence import Observed
from clicklens.ctr.data.window import Window
from clicklens.ctr.estimates import Estimate, log_click_rate, numbered, ratio_of_sums
from clicklens.ctr.monitoring.measure import RISK, Measure, as_factor, departs, sample
from clicklens.ctr.wording import ONE_RATE, less_error
from clicklens.settings import Settings
from clicklens.settings.monitoring import MonitorSettings

_MOST_JOBS = 25_000  # a larger day is judged on a sample
_ENOUGH_EMPLOYERS = 20
_LARGEST_INDUSTRIES = 20
_CLUSTER = "kin"  # the column of `cluster_ids`; the name is part of the stored format


def predict_new_jobs(
    model: AdModel, window: Window, clusters: pa.ChunkedArray, day: date, settings: Settings
) -> pa.Table | None:
    """A row for each new job: its clicks, the predicted clicks, and the two divergences."""
    is_new = (window.record.first_seen() == day.toordinal()) & ~model.has_seen(window.jobs)
    rows = sample(is_new, _MOST_JOBS, np.random.default_rng(settings.seed))
    if not len(rows):
        return None
    new = window.take(rows)
    ctr = model.predict(new.jobs)
    constant = float(expit(logit(model.overall_rate) + model.level.current))
    # As in validation, divergence is that of the jobs which the filter keeps.
    divergences = np.zeros((2, len(new)))
    if new.is_kept.any():
        observed = Observed.of(new.kept(), model, settings)
        divergences[:, new.is_kept] = [
            observed.divergences(guess) for guess in (ctr[new.is_kept], constant)
        ]
    return pa.table(
        {
            "day": pa.repeat(day, len(new)),
            _CLUSTER: clusters.take(rows).cast(pa.string()),
            "industry": new.jobs.attributes["industry"].cast(pa.string()),
            "clicks": new.record.clicks.astype(float),
            "predicted": ctr * model.position.exposure(new.record.by_position),
            "kl": divergences[0],
            "baseline_kl": divergences[1],
        }
    )


def pool(outcomes: pa.Table, settings: MonitorSettings) -> pa.Table:
    """The fewest newest days that have enough employers and clicks to judge, or else all days."""
    for day in sorted(pc.unique(outcomes["day"]).to_pylist(), reverse=True):
        pooled = outcomes.filter(pc.field("day") >= day)
        is_varied = pc.count_distinct(pooled[_CLUSTER]).as_py() >= _ENOUGH_EMPLOYERS
        if is_varied and pooled["predicted"].to_numpy().sum() >= settings.min_clicks:
            return pooled
    return outcomes


def measure_outcomes(outcomes: pa.Table, settings: MonitorSettings) -> list[Measure]:
    """Gain, and predicted over observed clicks overall and in the largest industries."""
    pooled, size = pool(outcomes, settings), math.log(settings.calibration)
    overall = _log_calibration(pooled)
    alert = _calibration_alert(pooled, "new jobs") if departs(overall, size) else None
    measures = [*_gain(pooled), Measure("calibration", None, *as_factor(overall), alert)]
    industries = Counter(pooled["industry"].drop_null().to_pylist())
    largest = [industry for industry, _ in industries.most_common(_LARGEST_INDUSTRIES)]
    for industry in largest:
        own = pool(outcomes.filter(pc.field("industry") == industry), settings)
        since = outcomes.filter(pc.field("day") >= pc.min(own["day"]))
        estimate, risk = _log_calibration(own), RISK / len(largest)
        # An error that all industries share raises the overall alert, and not one for each.
        origins = (0.0, _log_calibration(since).value)
        is_off = all(departs(estimate, size, risk, origin) for origin in origins)
        alert = _calibration_alert(own, f"new jobs in {industry}") if is_off else None
        measures.append(Measure("calibration", industry, *as_factor(estimate, risk), alert))
    return measures


def _gain(outcomes: pa.Table) -> list[Measure]:
    kept = outcomes.filter(pc.field("baseline_kl") > 0)
    if not len(kept):
        return []
    share = ratio_of_sums(
        kept["kl"].to_numpy(), kept["baseline_kl"].to_numpy(), numbered(kept[_CLUSTER])
    )
    gain = replace(share, value=1 - share.value)
    low, high = gain.interval(RISK)
    alert = f"On new jobs, the model made {less_error(gain.value)} than {ONE_RATE}."
    return [Measure("gain", None, gain.value, low, min(high, 1.0), alert if high < 0 else None)]


def _log_calibration(outcomes: pa.Table) -> Estimate:
    """The log of predicted over observed clicks."""
    clicks, predicted = outcomes["clicks"].to_numpy(), outcomes["predicted"].to_numpy()
    found = log_click_rate(clicks, predicted, numbered(outcomes[_CLUSTER]))
    return replace(found, value=-found.value)


def _calibration_alert(outcomes: pa.Table, whose: str) -> str:
    clicks, predicted = (outcomes[name].to_numpy().sum() for name in ("clicks", "predicted"))
    return (
        f"The model predicted {predicted:,.0f} clicks for {len(outcomes):,} {whose} since "
        f"{pc.min(outcomes['day']).as_py()}, and they got {clicks:,.0f}."
    )
