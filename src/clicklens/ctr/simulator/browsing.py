"""How simulated users go through a page of results, in whatever order it is shown.

A user sees each position with the chance that the position curve gives, clicks an ad that is seen
with the chance `ctr`, and leaves after a click with the chance `stopping`. A click leads to an
application with the chance `conversion`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import date

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from clicklens.ctr.arrays import Floats, Ints, Mask
from clicklens.ctr.simulator.board import CLICKS_KEPT_WHEN_BROKEN
from clicklens.ctr.simulator.memory import recall
from clicklens.ctr.simulator.places import places
from clicklens.ctr.simulator.scenario import POSITIONS, PageScenario, Stream

LATE_SHARE, LATEST_DAYS = 1 / 3, 10  # of the applications


@dataclass(frozen=True)
class Served:
    """How a ranker ordered a day's candidates. Each field has an entry for each candidate."""

    variant: list[str]
    place: Ints
    place_by_model: Ints
    """It differs from `place` in the control group."""


@dataclass(frozen=True)
class SearchDay:
    """The jobs posted and closed as a day began, and its searches, whose pages await an order."""

    day: date
    posted: pa.Table
    closed: pa.Table
    open: pa.Table
    candidates: pa.Table
    """A row for each search and ad that the engine found: timestamp, search_id, user_id, query,
    device, job_id, engine_score, bid, and `ctr`, the true chance of a click if the ad is seen.
    With tastes also `location`, and with applications `conversion`. With either, `person` is the
    user even if the log names none, and `first_ctr` and `first_conversion` are the chances of an
    ad that the user has never been shown."""
    click_draws: Floats
    """For each candidate, the uniform random number that decides its click."""
    scenario: PageScenario
    first_sight: Callable[[int | str], dict[str, Floats]]
    past: list[pa.Table]
    """The earlier days' views of the open jobs, if users remember them."""
    remembered: list[pa.Table] = field(default_factory=list)

    def show(self, scores: ArrayLike | None = None) -> pa.Table:
        """The views, if each page shows the ten candidates with the best `scores`.

        By default these are the engine's. The columns are the candidates', `position`, the true
        `chance` of a click there, and `clicked`. With applications they are also the true
        `application_chance`, `applied`, and `applied_at`, which may be days later.
        """
        views = self._views(scores)
        # A page's chances depend on the user's earlier pages. Each round settles at least one
        # more page of each user, so the outcomes soon stop changing.
        while self.scenario.has_memory:
            outcomes = [name for name in ("clicked", "applied") if name in views.column_names]
            before, views = views, self.after(views)._views(scores)
            if views.select(outcomes) == before.select(outcomes):
                break
        return views

    def remember(self, views: pa.Table) -> None:
        """Tell the later days what users were shown. If never called, it was the engine's order."""
        self.remembered[:] = [views]

    def after(self, *views: pa.Table) -> "SearchDay":
        """The day with each candidate's chances at the time of its search, given today's views."""
        if not (self.scenario.has_memory and (shown := [*self.past, *views])):
            return self
        return replace(self, candidates=recall(self.candidates, shown, self.scenario))

    def expected(self, scores: ArrayLike | None = None) -> dict[str, float]:
        """The clicks, revenue and applications that an order wins at the candidates' chances."""
        return _totals(self._views(scores))

    def appeal(self, user_id: int | str) -> pa.Table:
        """Each open job's true `ctr` and `conversion` for this user as the day begins.

        They are means over the user's searches in their own line of work, if each showed the job.
        """
        truth, count = self.first_sight(user_id), len(self.open)
        now = self.scenario.days * self.scenario.daily_searches + 1
        jobs = pa.table(
            {
                "job_id": self.open["job_id"],
                "person": [int(user_id)] * count,
                "search_id": [now] * count,
            }
            | {prefix + name: truth[name] for name in truth for prefix in ("", "first_")}
        )
        return replace(self, candidates=jobs).after().candidates.select(["job_id", *truth])

    def show_as_served(self, served: Served) -> tuple[pa.Table, pa.Table]:
        """The views, and the totals to expect if every search of the day were in one arm."""
        arms = {"control": self.show(), "model": self.show(-served.place_by_model)}
        truth = [{"variant": name} | _totals(views) for name, views in arms.items()]
        labelled = self.candidates.append_column("variant", pa.array(served.variant, pa.string()))
        return replace(self, candidates=labelled).show(-served.place), pa.Table.from_pylist(truth)

    def _views(self, scores: ArrayLike | None) -> pa.Table:
        searches = self.candidates["search_id"].to_numpy()
        scores = self.candidates["engine_score"] if scores is None else scores
        place = places(searches, np.asarray(scores, float))
        rows = np.flatnonzero(place < POSITIONS)
        rows = rows[np.argsort(searches[rows] * POSITIONS + place[rows])]
        views, place = self.candidates.take(rows), place[rows]
        views = (
            views.append_column("position", [(place + 1).astype(np.int32)])
            .append_column("chance", [_chances(views, place, self.scenario)])
            .append_column("clicked", [self._clicks(rows, place)])
        )
        return self._with_applications(views, rows) if self.scenario.applications else views

    def _with_applications(self, views: pa.Table, rows: Ints) -> pa.Table:
        random = self.scenario.random(Stream.APPLICATIONS, self.day)
        draws, lateness, wait = random.random((3, len(self.click_draws)))[:, rows]
        conversion = views["conversion"].to_numpy()
        applied = views["clicked"].to_numpy() & (draws < conversion)
        seconds = 60 * np.where(lateness < LATE_SHARE, 24 * 60 * LATEST_DAYS**wait, 1 + wait)
        times = views["timestamp"].to_numpy() + seconds.astype(np.int64)
        return (
            views.append_column("application_chance", [views["chance"].to_numpy() * conversion])
            .append_column("applied", [applied])
            .append_column("applied_at", pa.array(times, mask=~applied))
        )

    def _clicks(self, rows: Ints, place: Ints) -> Mask:
        scenario, random = self.scenario, self.scenario.random(Stream.BROWSING, self.day)
        page = np.unique(self.candidates["search_id"].to_numpy()[rows], return_inverse=True)[1]
        patience = random.random(scenario.daily_searches)[page]
        would_leave = random.random(len(self.click_draws))[rows] < scenario.stopping
        seen: Floats = scenario.position_curve[place]
        if scenario.reads_in_order:
            seen = 1.0 * (patience < seen)
        recorded = CLICKS_KEPT_WHEN_BROKEN if self.day in scenario.broken_days else 1
        would_click = (
            self.click_draws[rows] < self.candidates["ctr"].to_numpy()[rows] * seen * recorded
        )
        is_clicked: Mask = would_click & (_staying(page, place, would_click & would_leave) > 0)
        return is_clicked


Serve = Callable[[SearchDay], Served]


def true_lift(
    views: pa.Table, scores: ArrayLike, scenario: PageScenario, outcome: str = "click"
) -> float:
    """The share of clicks that the shown ads would gain if each page were ordered by `scores`.

    The `outcome` may also be "application". Each user's earlier pages stay as they were.
    """
    place = places(views["search_id"].to_numpy(), np.asarray(scores, float))
    worth = 1 if outcome == "click" else views[{"application": "conversion"}[outcome]].to_numpy()
    won = _chances(views, place, scenario) * worth
    return float(won.sum() / (views["chance"].to_numpy() * worth).sum() - 1)


def _totals(views: pa.Table) -> dict[str, float]:
    chance = views["chance"].to_numpy()
    totals = {"clicks": chance.sum(), "revenue": chance @ views["bid"].to_numpy()}
    if "application_chance" in views.column_names:
        totals["applications"] = views["application_chance"].to_numpy().sum()
    return totals


def _chances(views: pa.Table, place: Ints, scenario: PageScenario) -> Floats:
    """Each view's true chance of a click, if it stands at that place of its page."""
    page = np.unique(views["search_id"].to_numpy(), return_inverse=True)[1]
    ctr, seen = views["ctr"].to_numpy(), scenario.position_curve[place]
    # For a user who reads in order and gets to an ad, every ad above it was seen.
    leaving = scenario.stopping * ctr * (1 if scenario.reads_in_order else seen)
    chances: Floats = ctr * seen * _staying(page, place, leaving)
    return chances


def _staying(page: Ints, place: Ints, leaving: Floats | Mask) -> Floats:
    """The chance that the user has left at none of the ads above each one."""
    stays = np.ones((page.max(initial=0) + 1, POSITIONS + 1))
    stays[page, place + 1] -= leaving
    staying: Floats = stays.cumprod(axis=1)[page, place]
    return staying
