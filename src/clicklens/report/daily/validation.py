"""How good the model is on jobs that it has not seen: the rounds, calibration, the penalties."""

from typing import Any

import numpy as np

from clicklens.ctr.ad.validation.results import CrossValidation, RoundResult
from clicklens.report.charts import Plot, Series
from clicklens.report.page import Block, PageSection
from clicklens.report.tables import Column, Table
from clicklens.report.wording import count

_SPLITS = {
    "ad": "An ad stays on one side with its near-copies. Its employer may be on both sides, and "
    "is then a known employer. Otherwise it is a new one.",
    "employer": "An employer's jobs stay on one side.",
    "job": "Jobs are shuffled one by one.",
    "time": "The held-out jobs are newer than the training jobs.",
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


def validation_section(cv: CrossValidation, jobs_kept: int) -> PageSection:
    rounds = cv.rounds
    first = rounds[0]
    used = first.jobs
    is_sample = used < jobs_kept and first.split != "time"
    introduction = (
        f"In {count(len(rounds), 'round')}, a model learned on training jobs, chose its penalties "
        f"on validation jobs, and was judged once on test jobs. {_SPLITS[first.split]}"
    ) + (f" A round uses a sample of {used:,} of the {jobs_kept:,} jobs." if is_sample else "")
    charts = _calibration_plot(cv), _penalty_path(first)
    findings = *cv.gains_by_employer(), *cv.worth_of_records()
    return PageSection("Validation", [introduction, _round_table(cv), *findings, *charts])


def _round_table(cv: CrossValidation) -> Table:
    figures = [[getattr(one, name) for name in _ROUND_COLUMNS] for one in cv.rounds]
    rows: list[list[Any]] = [[number, *row] for number, row in enumerate(figures, 1)]
    if len(rows) > 1:
        rows.append(["Mean", *np.mean(figures, axis=0)[:-1], cv.test_gain])
    return Table(
        "Cross-validation rounds",
        [Column("Round"), *_ROUND_COLUMNS.values()],
        rows,
        "KL is the divergence of a job's observed CTR from its prediction, in nats: lower is "
        "better. Gain is the share of the best constant's KL that the model removes.",
    )


def _calibration_plot(cv: CrossValidation) -> Plot:
    bins = np.array([cv.calibration.exposure, cv.calibration.predicted, cv.calibration.observed])
    views, predicted, clicks = bins[:, bins[0] > 0]
    # A job can be a test job in several rounds, which adds no evidence: widen the intervals.
    margin = np.sqrt(1 + (len(cv.rounds) - 1) / 10)
    low, high = ((np.sqrt(clicks) + side * margin).clip(0) ** 2 / views for side in (-1, 1))
    ends = [0, float(np.max(predicted / views))]
    return Plot(
        "Calibration",
        [
            Series("a tenth of the jobs", predicted / views, clicks / views, low, high, "points"),
            Series("perfect", ends, ends, style="reference"),
        ],
        "predicted CTR",
        "observed CTR",
        "Test jobs of all rounds, with those that the filter drops. Points below the line are "
        "overestimated. Whiskers are 95% intervals for the counting noise alone.",
        is_x_percent=True,
        is_y_percent=True,
    )


def _penalty_path(first: RoundResult) -> Block:
    path, chosen = first.path, first.penalties.sparsity
    if not path:
        return "There is no penalty path: the settings fix the L1 penalty, or no feature varies."
    penalties, losses = [step.sparsity for step in path], [step.valid_loss_mean for step in path]
    most = max(step.nonzero_weights for step in path)
    return Plot(
        "Penalty path",
        [
            Series("validation loss", penalties, losses),
            Series("chosen", [chosen] * 2, [min(losses), max(losses)], style="reference"),
        ],
        "L1 penalty (training.sparsity)",
        "loss per job",
        f"The first round. The largest penalty leaves no weight, the smallest {most:,}, and the "
        f"chosen one {first.nonzero_weights:,}.",
        is_x_log=True,
    )
