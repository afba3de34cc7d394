"""A whole day's training as one task, coarse enough to be worth sending to another machine."""

from contextlib import suppress
from datetime import date

from clicklens.context import Context
from clicklens.ctr.data.funnel import Funnel
from clicklens.errors import ClicklensError
from clicklens.lifecycle.exclusions import excluded_days
from clicklens.tasks.ctr.prepare import build_features, filter_jobs, take_snapshot
from clicklens.tasks.ctr.train import fit_model, run_round, summarise_rounds
from clicklens.tasks.step import step


@step
def train_ahead(context: Context, day: date) -> None:
    """Make the artifacts that the day's own run will look for. That run reports any fault."""
    settings, excluded = context.settings, excluded_days(context, day)
    if day in excluded:
        return
    with suppress(ClicklensError):
        filtered = filter_jobs.fn(context, take_snapshot.fn(context, day, excluded))
        features = build_features.fn(context, filtered)
        if Funnel.read(filtered).jobs_kept >= settings.filter.min_jobs:
            rounds = [run_round.fn(context, features, at) for at in range(settings.cv.repeats)]
            fit_model.fn(context, features, summarise_rounds.fn(context, rounds))
