"""The statistics: how the model did on ads and searches that it had not seen."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from clicklens.ctr.ad.validation.results import CrossValidation
from clicklens.ctr.search.training.results import SearchSummary
from clicklens.report.charts import Plot, Series
from clicklens.report.learned import (
    applications_in_words,
    gain_in_words,
    predicted_in_words,
    users_in_words,
)
from clicklens.report.page import Block, PageSection
from clicklens.report.tables import Column, Table
from clicklens.report.wording import count

_ENOUGH_NEW_CLICKS = 30
_SPLITS = {
    "ad": "An ad and its near-copies are always in the same set. An employer counts as known if "
    "it has ads in the training set, and otherwise as new.",
    "employer": "An employer's jobs are always in the same set.",
    "job": "Jobs are dealt into the sets one by one.",
    "time": "The validation and test jobs are newer than the training jobs.",
}
_ROUND_COLUMNS = {
    "test_jobs": Column("Test jobs", ",.0f"),
    "valid_kl_sum": Column("Validation KL, sum", ",.3f"),
    "test_kl_sum": Column("Test KL, sum", ",.3f"),
    "test_kl_mean": Column("Test KL, mean", "#.3g"),
    "baseline_kl_mean": Column("Constant's KL, mean", "#.3g"),
    "nonzero_weights": Column("Weights in use", ",.0f"),
    "test_gain": Column("Gain", ".1%", has_bars=True),
}


def ads_section(cv: CrossValidation, jobs_kept: int) -> PageSection:
    first = cv.rounds[0]
    introduction = (
        f"The jobs were split into three sets, in {count(len(cv.rounds), 'round')}. In each round, "
        "a model learned from the training set, was tuned on the validation set, and was judged "
        f"on the test set. {_SPLITS[first.split]}"
    )
    if first.jobs < jobs_kept and first.split != "time":
        introduction += f" A round uses a sample of {first.jobs:,} of the {jobs_kept:,} jobs."
    findings = *cv.gains_by_employer(), *cv.worth_of_records()
    blocks: list[Block] = [introduction, _round_table(cv), *findings, *_calibration_plot(cv)]
    return PageSection("Statistics: the test on unseen ads", blocks, is_folded=True)


def searches_section(summary: SearchSummary) -> PageSection:
    blocks: list[Block] = [
        "Here the model predicts whether one view is clicked, given the search. One view is much "
        "harder to predict than an ad's overall rate, so less error is saved than in the test on "
        f"ads. It learned from {summary.views:,.0f} views since {summary.first_day}, with "
        f"{summary.clicks:,.0f} clicks and {summary.queries:,} different queries."
    ]
    if (result := summary.validation) is None:
        blocks.append("It has not been tested yet: that needs clicks on at least two days.")
    else:
        blocks.append(
            f"The test days start on {result.first_day}. A model that learned only from earlier "
            f"days predicted {predicted_in_words(result, 'clicks')}. Compared with judging by "
            f"position alone, it made {gain_in_words(result)}."
        )
        if result.new_ad_clicks >= _ENOUGH_NEW_CLICKS:
            blocks.append(
                f"For new ads alone, it predicted {result.new_ad_predicted_clicks:,.0f} clicks, "
                f"and {result.new_ad_clicks:,.0f} came."
            )
    blocks += [*applications_in_words(summary.applications), *users_in_words(summary.users)]
    return PageSection("Statistics: the test on unseen searches", blocks, is_folded=True)


def _round_table(cv: CrossValidation) -> Table:
    figures = [[getattr(one, name) for name in _ROUND_COLUMNS] for one in cv.rounds]
    rows: list[list[Any]] = [[number, *row] for number, row in enumerate(figures, 1)]
    if len(rows) > 1:
        rows.append(["Mean", *np.mean(figures, axis=0)[:-1], cv.test_gain])
    return Table(
        "Cross-validation rounds",
        [Column("Round"), *_ROUND_COLUMNS.values()],
        rows,
        "KL measures the error: how far a job's real click rate is from the predicted one, in "
        "nats. The constant gives every job the same rate. Gain is the share of the constant's "
        "error that the model avoids.",
    )


def _calibration_plot(cv: CrossValidation) -> Iterator[Plot]:
    bins = np.array([cv.calibration.exposure, cv.calibration.predicted, cv.calibration.observed])
    views, predicted, clicks = bins[:, bins[0] > 0]
    if len(views) < 2:
        return
    # A job can be a test job in several rounds, which adds no evidence: widen the intervals.
    margin = np.sqrt(1 + (len(cv.rounds) - 1) / 10)
    low, high = ((np.sqrt(clicks) + side * margin).clip(0) ** 2 / views for side in (-1, 1))
    ends = [0, float(np.max(predicted / views))]
    yield Plot(
        "Calibration",
        [
            Series("a tenth of the jobs", predicted / views, clicks / views, low, high, "points"),
            Series("perfect", ends, ends, style="reference"),
        ],
        "predicted click rate at the top position",
        "real click rate",
        "The test jobs, grouped by their predicted rate. Points below the line were predicted too "
        "high. The bars show how far chance alone could move a point.",
        is_x_percent=True,
        is_y_percent=True,
    )
