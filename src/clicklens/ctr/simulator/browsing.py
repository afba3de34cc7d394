"""How simulated users go through a page of results, in whatever order it is shown.

A user sees each position with the chance that the position curve gives, clicks an ad that is seen
with the chance `ctr`, and leaves after a click with the chance `stopping`.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from clicklens.ctr.arrays import Floats, Ints, Mask
from clicklens.ctr.simulator.board import CLICKS_KEPT_WHEN_BROKEN
from clicklens.ctr.simulator.places import places
from clicklens.ctr.simulator.scenario import POSITIONS, PageScenario, Stream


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
    device, job_id, engine_score, bid, and `ctr`, the true chance of a click if the ad is seen."""
    click_draws: Floats
    """For each candidate, the uniform random number that decides its click."""
    scenario: PageScenario

    def show(self, scores: ArrayLike | None = None) -> pa.Table:
        """The views, if each page shows the ten candidates with the best `scores`.

        By default these are the engine's. The columns are the candidates', `position`, the true
        `chance` of a click there, and `clicked`.
        """
        searches = self.candidates["search_id"].to_numpy()
        scores = self.candidates["engine_score"] if scores is None else scores
        place = places(searches, np.asarray(scores, float))
        rows = np.flatnonzero(place < POSITIONS)
        rows = rows[np.argsort(searches[rows] * POSITIONS + place[rows])]
        views, place = self.candidates.take(rows), place[rows]
        return (
            views.append_column("position", [(place + 1).astype(np.int32)])
            .append_column("chance", [_chances(views, place, self.scenario)])
            .append_column("clicked", [self._clicks(rows, place)])
        )

    def show_as_served(self, served: Served) -> tuple[pa.Table, pa.Table]:
        """The views, and the clicks and revenue to expect if every search were in one arm."""
        arms = {"control": self.show(), "model": self.show(-served.place_by_model)}
        truth = [
            {"variant": name, "clicks": chance.sum(), "revenue": chance @ views["bid"].to_numpy()}
            for name, views in arms.items()
            for chance in [views["chance"].to_numpy()]
        ]
        labelled = self.candidates.append_column("variant", pa.array(served.variant, pa.string()))
        return replace(self, candidates=labelled).show(-served.place), pa.Table.from_pylist(truth)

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


def true_lift(views: pa.Table, scores: ArrayLike, scenario: PageScenario) -> float:
    """The share of clicks that the shown ads would gain if each page were ordered by `scores`."""
    place = places(views["search_id"].to_numpy(), np.asarray(scores, float))
    return float(_chances(views, place, scenario).sum() / views["chance"].to_numpy().sum() - 1)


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
