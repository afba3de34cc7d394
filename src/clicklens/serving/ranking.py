"""The ranker in memory. `load_ranker`, `clicklens rank` and the API all answer from here."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clicklens.context import Context
from clicklens.ctr.arrays import Floats
from clicklens.ctr.search.users.histories import Histories
from clicklens.ctr.search.views import Views, query_words
from clicklens.errors import InvalidField
from clicklens.ranking.ad_index import AdIndex
from clicklens.ranking.ads import RatedAds, columns_read
from clicklens.ranking.advice.similar import learn_qualifiers
from clicklens.ranking.advice.titles import Qualifiers
from clicklens.ranking.applicants import Applicants
from clicklens.ranking.edits import completed
from clicklens.ranking.lists import JobList, OpenAds
from clicklens.ranking.search import EXPLAINED, Ranking, Search
from clicklens.ranking.variants import variant_of
from clicklens.reading.frames import (
    HistoryRow,
    context_from_mapping,
    edits_from_frame,
    id_as_logged,
    ids_from_list,
    jobs_from_frame,
    query_as_logged,
    views_from_frame,
)
from clicklens.serving.lists import Lists
from clicklens.serving.scoring import Scorer, Warn, python_warnings
from clicklens.serving.users import Users

if TYPE_CHECKING:
    import pandas as pd

_NONE_KNOWN = (
    "None of these job ids is known, so all get one score. Check their spelling, or pass the ads "
    "as `jobs`."
)
_SOME_CLICK = HistoryRow("ad", None, None, None, is_clicked=True, is_applied=False)
_NO_APPLICATIONS = "This model has learned from no applications: log them, and run again."


class Ranker:
    """A model with the board's ads, as `load_ranker` gives it. It is safe to share between threads.

    `version`, `predict`, `rank` and `recommend` are public. A frame may be a pandas or polars
    frame, an Arrow table or a list of dicts. `jobs` holds ads, as in a jobs file, that are new or
    changed since the run. A known ad's row updates just the fields that it has.
    An id that is neither there nor known is scored as an ad about which nothing is known.
    `history` holds rows, as in a views file, of what users have done since the run.
    """

    def __init__(
        self,
        version: str,
        index: AdIndex,
        histories: Histories | None,
        context: Context,
        applicants: Applicants | None = None,
    ) -> None:
        self.version = version
        self._index, self._settings = index, context.settings
        self.record_of, self.next_day = index.record_of, index.next_day
        self.index, self.rules = index, context.settings.ranking
        self.context_columns = index.context_columns
        ids = index.job_ids
        self.scorer = Scorer(index.ad_model, context.settings, context.workspace.cache, ids)
        self._users = Users(index, histories, context.settings, self.scorer.repair_id)
        self.lists = Lists(
            index, self._users, applicants, context.settings, OpenAds(index, self.rules)
        )

    def __repr__(self) -> str:
        return f"Ranker(version={self.version!r})"

    def predict(
        self,
        views: Any,
        jobs: Any = None,
        *,
        history: Any = None,
        outcome: Literal["click", "application"] = "click",
    ) -> Floats:
        """The chance of a click on each row of `views`, or of a click and then an application.

        It needs `job_id`, and may have `query`, `timestamp`, `user_id`, the context columns and
        `position`. With a position, the result includes the chance of being seen there. A view sees
        only its own user's rows with an earlier timestamp.
        """
        index, repair = self._index, self.scorer.repair_id
        if outcome not in ("click", "application"):
            raise InvalidField(("outcome",), "must be 'click' or 'application'")
        if outcome == "application" and not index.knows_applications:
            raise InvalidField(("outcome",), f"cannot be 'application'. {_NO_APPLICATIONS}")
        with python_warnings() as warn:
            table = views_from_frame(
                views, index.context_columns, index.next_day, self._settings, repair
            )
            given = self.rate(jobs, warn)
            found = index.select(table["job_id"].to_pylist(), given)
            if [one.ads is index.unknown for one in found] == [True]:
                warn(_NONE_KNOWN)
            asked = Views.of_table(table, np.zeros(0, int), index.context_columns).context
            self._unknown_context({name: one.values for name, one in asked.items()}, warn)
        chances = index.chances(table, found, self._users.of_views(views, found, history, given))
        chance: Floats = chances[0] if outcome == "click" else chances.prod(axis=0)
        return chance

    def rank(
        self,
        query: str,
        job_ids: Iterable[str | int] | None = None,
        *,
        user_id: str | int | None = None,
        search_id: str | int | None = None,
        history: Any = None,
        jobs: Any = None,
        context: Mapping[str, Any] | None = None,
        top: int | None = None,
        explore: bool | np.random.Generator = False,
    ) -> pd.DataFrame:
        """The ads, best first, with `job_id`, `click_chance`, `bid`, `score`, `why` and more.

        Without `job_ids`, the active ads that match the query. `explore` draws each chance from
        its posterior; pass a generator to make the draws repeatable.

        With `job_ids` and a `search_id`, the search is in the experiment, and the column `variant`
        says in which arm. Log it with each view. A `user_id` keeps one user in one arm, and brings
        what the logs know of that user.
        """
        import pandas as pd

        with python_warnings() as warn:
            ranking = self.ranking(
                query,
                job_ids,
                warn,
                user_id=user_id,
                search_id=search_id,
                history=history,
                jobs=jobs,
                context=context,
                top=top,
                explore=explore,
            )
        ads = pd.DataFrame(ranking.columns(EXPLAINED))
        return ads.assign(variant=ranking.variant) if ranking.variant else ads

    def ranking(
        self,
        query: str,
        job_ids: Iterable[str | int] | None,
        warn: Warn,
        *,
        user_id: str | int | None = None,
        search_id: str | int | None = None,
        history: Any = None,
        jobs: Any = None,
        context: Mapping[str, Any] | None = None,
        top: int | None = None,
        explore: bool | np.random.Generator = False,
    ) -> Ranking:
        """As `rank`. `jobs` may also be what `rate` gave, which saves work over many searches."""
        query = query_as_logged(query)
        if job_ids is None and not query_words(query):
            raise InvalidField(("query",), "has no words, so no ad can match it")
        values = self._checked(context, 1 if top is None else top, warn)
        random = explore if isinstance(explore, np.random.Generator) else None
        user, page = id_as_logged(user_id, "user_id"), id_as_logged(search_id, "search_id")
        known_as = id_as_logged(user_id, "user_id", self._users.repair_user)
        share = self._settings.experiment.control_share
        if not isinstance(jobs, RatedAds):
            jobs = self.rate(jobs, warn)
        search = Search(
            query,
            None if job_ids is None else ids_from_list(job_ids, self.scorer.repair_id),
            jobs,
            values,
            top,
            np.random.default_rng(random) if explore else None,
            variant_of(self._users.person(user), page, share)
            if page and job_ids is not None
            else None,
            self._users.of_search(known_as, history, jobs),
        )
        ranking = Ranking(self._index, search, self._settings.ranking)
        if 0 < len(ranking.unknown_ids) == ranking.candidates:
            warn(_NONE_KNOWN)
        asked = {name: [value] for name, value in values.items() if value}
        ranking.unknown_context = self._unknown_context(asked, warn)
        return ranking

    def recommend(
        self,
        user_id: str | int | None = None,
        *,
        history: Any = None,
        jobs: Any = None,
        context: Mapping[str, Any] | None = None,
        top: int = 10,
    ) -> pd.DataFrame:
        """The open jobs that the user may like, best first, with the columns of `rank`.

        It leaves out what the user has applied to or clicked, and near-copies of a better ad. A
        user who is unknown, and has no `history`, gets a varied list of what users like in general.
        """
        import pandas as pd

        with python_warnings() as warn:
            ads = self.job_list(user_id, warn, history=history, jobs=jobs, context=context, top=top)
        return pd.DataFrame(ads.columns(EXPLAINED))

    def job_list(
        self,
        user_id: str | int | None,
        warn: Warn,
        *,
        history: Any = None,
        jobs: Any = None,
        context: Mapping[str, Any] | None = None,
        top: int = 10,
    ) -> JobList:
        """As `recommend`."""
        values = self._checked(context, top, warn)
        user = id_as_logged(user_id, "user_id", self._users.repair_user)
        self._unknown_context({name: [value] for name, value in values.items() if value}, warn)
        given = self.rate(jobs, warn)
        lists = replace(self.lists, given=given) if given else self.lists
        return lists.of_user(user, history, values, top)

    def _checked(
        self, context: Mapping[str, Any] | None, top: int, warn: Warn
    ) -> Mapping[str, str | None]:
        """The context's values, after the checks that any order needs."""
        if not (isinstance(top, Integral) and top >= 1):
            raise InvalidField(("top",), "must be a whole number from 1")
        values, unused = context_from_mapping(context or {}, self._index.context_columns)
        if unused:
            known = ", ".join(self._index.context_columns) or "none"
            warn(f"The model does not use the context {', '.join(unused)}. It uses: {known}.")
        if self._settings.ranking.goal == "applications" and not self._index.knows_applications:
            warn(f"The order is for clicks, not for ranking.goal. {_NO_APPLICATIONS}")
        return values

    def _unknown_context(self, context: Mapping[str, list[str]], warn: Warn) -> list[str]:
        """Warn of each column with a value that the model has not learned, and list them."""
        model, columns = self._index.search_model, []
        for name, values in context.items():
            if model and (unknown := model.unknown_values(name, values)):
                others = f" (and {len(unknown) - 1:,} more)" * (len(unknown) > 1)
                warn(
                    f"The {name} {unknown[0][:60]!r}{others} is unknown to the model, so it has no "
                    "effect of its own. Spell each value as the logs do."
                )
                columns.append(name)
        return columns

    def scores(self, jobs: Any, warn: Warn, *, with_reasons: bool = False) -> pa.Table:
        """The columns of `clicklens score`, with each job's record as the run saw it."""
        read = self.scorer.read(jobs, warn)
        return self.scorer.scores(read, self.record_of(read), with_reasons=with_reasons)

    @cached_property
    def qualifiers(self) -> Qualifiers:
        return learn_qualifiers(self._index)

    def warm_up(self) -> None:
        """Do once what a first call would wait for, and fail if the model cannot run here."""
        ad = {"job_id": "ad", "title": "ad", "description": "ad"}
        self.ranking("ad", None, lambda message: None, jobs=[ad], top=1).rows(EXPLAINED)
        holders, words = self._index.relevance.holders, self._index.board.index.vocabulary.words
        if len(words) and query_words(commonest := words[holders.argmax()]):  # for a shortlist
            self.ranking(commonest, None, lambda message: None, top=1)
        self.ranking("ad", ["ad"], lambda message: None, history=[_SOME_CLICK])
        if self._index.traffic:
            self.job_list(None, lambda message: None, history=[_SOME_CLICK])
        self.scorer.repair_id("0")

    def rate(self, frame: Any, warn: Warn) -> RatedAds | None:
        """The ads of a frame, each completed by what the board knows of its id."""
        if frame is None:
            return None
        index, scorer = self._index, self.scorer
        names = [*columns_read(index.ad_model, index.search_model), "closed_at"]
        table, has = edits_from_frame(frame, names, self._settings, scorer.repair_id, warn)
        if table["job_id"].null_count:
            row = pc.index(table["job_id"].is_null(), True).as_py()
            raise InvalidField(("jobs", row, "job_id"), "is missing")
        if not len(table):
            return None
        closings = table["closed_at"].to_pylist()
        is_active = np.array([closed is None or closed > index.board_day for closed in closings])
        jobs, is_active = completed(index, scorer.as_jobs(table), is_active, has)
        if jobs.titles.null_count:
            jobs_from_frame(frame, (), self._settings)  # which refuses new ads with no title column
        scorer.check_frame(frame, jobs, warn)
        return index.rate(jobs, is_active)
