"""Which model to use for a task.

The test ratings only rule out the models that another clearly beats. The validation ratings
choose among the rest, so that luck in the test neither picks a model nor flatters its figure.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from clicklens.recsys.metrics import RMSE, Metric
from clicklens.recsys.results import FitRecord, Study


@dataclass(frozen=True)
class Recommendation:
    model: str
    tied: Sequence[str]
    """The other models that it was chosen from."""
    is_by_validation: bool
    """False if one of them has no validation figure. The best test figure then decides."""


def recommend(study: Study, metric: Metric) -> Recommendation | None:
    """None if the metric has no figures, or cannot tell models apart."""
    values = {row.model: metric.sign * row.value for row in study.results if row.of == metric}
    if not values or metric in study.blind:
        return None
    beaten = {
        row.other if metric.sign * row.value > 0 else row.model
        for row in study.differences
        if row.of == metric and row.is_sure
    }
    best_first = sorted(values, key=lambda name: -values[name])
    return break_tie(study, metric, [name for name in best_first if name not in beaten])


def break_tie(study: Study, metric: Metric, names: Sequence[str]) -> Recommendation:
    """`names` has the best test figure first. `random` is chosen only if it is alone."""
    useful = [name for name in names if name != "random"] or names
    figures = {
        name: figure
        for name in useful
        if (figure := _on_validation(study.models[name].fit, metric)) is not None
    }
    is_complete = len(figures) == len(useful)
    best = max(figures, key=figures.__getitem__) if is_complete else useful[0]
    return Recommendation(best, [name for name in names if name != best], is_complete)


def _on_validation(fit: FitRecord, metric: Metric) -> float | None:
    """Higher is better."""
    if metric != RMSE:
        return fit.tuning.ranking
    return max((-trial.value for trial in fit.trials if trial.goal == RMSE.key), default=None)
