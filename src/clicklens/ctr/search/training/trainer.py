"""From a window's searches to a search model: validate forwards in time, then fit all the days."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from clicklens.ctr.arrays import Floats
from clicklens.ctr.position.curve import PositionCurve
from clicklens.ctr.search.matching.index import WordIndex
from clicklens.ctr.search.model.features import ScoredAds
from clicklens.ctr.search.model.search_model import SearchModel
from clicklens.ctr.search.training.delays import Delays
from clicklens.ctr.search.training.fitting import SearchFit
from clicklens.ctr.search.training.logs import SearchLogs, logged_views
from clicklens.ctr.search.training.results import ForwardValidation, SearchSummary
from clicklens.ctr.search.training.summary import summarise
from clicklens.ctr.search.training.users import fit_user_model
from clicklens.ctr.search.training.validation import (
    LEAST_CLICKS,
    held_out_rows,
    judge,
    rates_by_position,
)
from clicklens.ctr.search.views import LoggedViews
from clicklens.settings import Settings


@dataclass(frozen=True)
class TrainedSearch:
    model: SearchModel
    summary: SearchSummary
    held_out: pa.Table
    """The rows of the validation days, each with the `chance` of a click that was predicted.

    Where applications are logged, also with the predicted `conversion` of a click into one, and
    the share of them that will have `arrived`.
    """


def train_search_model(
    scored: ScoredAds,
    position: PositionCurve,
    logs: SearchLogs,
    user_views: pa.Table | None,
    context_columns: list[str],
    settings: Settings,
) -> TrainedSearch:
    """`logs` and `user_views` are what `gather_searches` and `sample_users` gave for the ads."""
    logged, delays, trial = logged_views(logs.rows, context_columns), None, None
    if logs.by_delay.any():
        last_logged = logged.views.day[logs.rows["applications"].is_valid().to_numpy()].max()
        delays = Delays.learn(logged.of_clicks(), logs.by_delay, int(last_logged))
    fit, is_held_out = SearchFit(scored, logged, position, settings, delays), held_out_rows(logged)
    held_out = logs.rows.filter(is_held_out)
    validations: list[ForwardValidation | None] = [None, None]
    if is_held_out.any():
        earlier, later = (logged.take(np.flatnonzero(is_held_out == side)) for side in (0, 1))
        trial = fit.model(int(earlier.views.day.max()))
        shown, views = scored.of_shown(later.views)
        ads = trial.prepare(shown.jobs, shown.parts, WordIndex.of(shown.jobs, only=views.words()))
        chances = trial.chances(ads, views)
        validations[0] = judge(earlier, later, chances[0], rates_by_position(earlier, later.views))
        held_out = held_out.append_column("chance", [chances[0]])
        if delays and trial.knows_applications:
            validations[1] = _judge_applications(earlier, later, chances[1], delays)
            held_out = held_out.append_column("conversion", [chances[1]])
            held_out = held_out.append_column("arrived", [delays.arrived(later.views.day)])
    model = fit.model()
    del fit  # at a million rows, its design is most of the memory
    summary = summarise(model, scored, logged, delays, validations)
    if user_views:
        # The trial model has not seen the last days, so they can judge the user model too.
        base = trial if trial and len(trial.factors) == len(model.factors) else model
        if found := fit_user_model(base, validations, scored, user_views, delays, settings.seed):
            model, summary = model.having(found[0]), summary.model_copy(update={"users": found[1]})
    return TrainedSearch(model, summary, held_out)


def _judge_applications(
    earlier: LoggedViews, later: LoggedViews, conversions: Floats, delays: Delays
) -> ForwardValidation | None:
    """Against one rate of applications for every click. None with too few of them."""
    before, after = earlier.of_clicks(), later.of_clicks()
    if after.clicks.sum() < LEAST_CLICKS:
        return None
    rate = before.clicks.sum() / (before.shown @ delays.arrived(before.views.day) + 1)
    arrived = delays.arrived(after.views.day)
    return judge(
        before, after, arrived * conversions[later.clicked_rows], arrived * min(rate, 0.99)
    )
