"""From a window's searches to a search model: validate forwards in time, then fit all the days."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from clicklens.ctr.arrays import Floats
from clicklens.ctr.data.window import Window
from clicklens.ctr.position.curve import learn_position_curve
from clicklens.ctr.search.model.search_model import SearchModel
from clicklens.ctr.search.training.fitting import fit_search_model
from clicklens.ctr.search.training.logs import logged_views
from clicklens.ctr.search.training.results import SearchSummary
from clicklens.ctr.search.training.summary import summarise
from clicklens.ctr.search.training.validation import chances_of, held_out_rows, judge
from clicklens.settings import Settings


@dataclass(frozen=True)
class TrainedSearch:
    model: SearchModel
    summary: SearchSummary
    held_out: pa.Table
    """The rows of the validation days, each with the `chance` that was predicted for it."""


def train_search_model(
    window: Window, rows: pa.Table, context_columns: list[str], settings: Settings
) -> TrainedSearch:
    """`rows` are what `gather_searches` gave for the window's jobs."""
    jobs, logged = window.jobs, logged_views(rows, context_columns)
    position = learn_position_curve(window.record, settings.position)
    is_held_out = held_out_rows(logged)
    trial, validation = None, None
    chances: Floats = np.zeros(0)
    if is_held_out.any():
        earlier, later = (logged.take(np.flatnonzero(is_held_out == side)) for side in (0, 1))
        trial = fit_search_model(jobs, earlier, position, settings)
        chances = chances_of(trial, jobs, later.views)
        validation = judge(earlier, later, chances)
    model = fit_search_model(jobs, logged, position, settings, like=trial)
    held_out = rows.filter(is_held_out).append_column("chance", [chances])
    return TrainedSearch(model, summarise(model, jobs, logged, validation), held_out)
