"""The options of a simulated board, and the random streams that follow from them."""

from datetime import date, timedelta
from enum import IntEnum, auto
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

POSITIONS = 10
POSITION_DECAY = 0.6
VIEWS_PER_USER, VIEWS_PER_RETURNING_USER = 8, 15  # in a day
FOLD, SCROLLING_SHARE = 4, 0.85  # the ads after the fourth need scrolling, which not everyone does


class Stream(IntEnum):
    """What random numbers are for. No stream's draws depend on how much another is used."""

    MARKET = auto()
    CALIBRATION = auto()
    POSTINGS = auto()
    TRAFFIC = auto()
    VISITS = auto()
    UNSEEN = auto()
    TEXTS = auto()
    ENGINE = auto()
    CLOSINGS = auto()
    SPONSORS = auto()
    USERS = auto()
    SEARCHERS = auto()
    BROWSING = auto()
    TASTES = auto()
    CONVERSION = auto()
    APPLICATIONS = auto()


class Scenario(BaseModel):
    """A board to simulate. A day's events do not depend on how many days follow it."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    days: int = Field(default=14, ge=1)
    start: date = date(2026, 3, 1)
    jobs: int = Field(default=2000, ge=1)
    """How many jobs are open on any day."""
    turnover: float = Field(default=0.05, ge=0, le=1)
    """The share of the jobs that close each night, and are replaced by new ones."""
    mean_views: float = Field(default=20.0, gt=0)
    """Views per job and day. The median job gets three fifths of this."""
    mean_ctr: float = Field(default=0.04, gt=0, lt=1)
    """The mean true CTR on the first day."""
    noise: float = Field(default=0.2, ge=0)
    """The standard deviation of the log-odds that nothing in an ad explains."""
    positions: bool = True
    """Whether positions are logged and matter. Better jobs then get better ones."""
    drift: float = 0.0
    """What each day adds to every job's log-odds: 0.05 doubles the CTR in two weeks."""
    broken_days: tuple[date, ...] = ()
    """Days on which nearly all clicks go unrecorded."""
    seed: int = Field(default=0, ge=0)

    @property
    def dates(self) -> list[date]:
        return [self.start + timedelta(days=offset) for offset in range(self.days)]

    @property
    def end(self) -> date:
        """The last day."""
        return self.start + timedelta(days=self.days - 1)

    @property
    def position_curve(self) -> NDArray[np.float64]:
        """The true chance of being seen at position 1, 2, ..."""
        decay = POSITION_DECAY if self.positions else 0.0
        return np.arange(1.0, POSITIONS + 1) ** -decay

    @property
    def users(self) -> int:
        return max(1, round(self.jobs * self.mean_views / VIEWS_PER_USER))

    def level(self, day: date) -> float:
        """What the drift has added to every job's log-odds by `day`."""
        return self.drift * (day - self.start).days

    def until(self, end: date) -> Self:
        """The same board, stopped after the day `end`."""
        broken_days = tuple(sorted({day for day in self.broken_days if day <= end}))
        days = (end - self.start).days + 1
        return self.model_copy(update={"days": days, "broken_days": broken_days})

    def random(self, stream: Stream, day: date | None = None) -> np.random.Generator:
        return np.random.default_rng([self.seed, stream, (day - self.start).days if day else 0])


class PageScenario(Scenario):
    """A board whose views come as pages of search results."""

    mean_ctr: float = Field(default=0.12, gt=0, lt=0.3)
    """The mean chance of a click, if seen, of the ads that the engine shows on the first day."""
    queries: int = Field(default=2000, ge=1)
    """The most distinct queries. The first are the broadest, and have the most rival ads."""
    reposts: float = Field(default=0.25, ge=0, le=1)
    """The share of new jobs that repeat the text of a closed one."""
    novelty: float = 0.7
    """The log-odds that an ad gains from being new."""
    shuffle: float = Field(default=0.1, ge=0)
    """The deviation of the noise in the engine's scores, which run to about 1, on each search.
    At 0 a query's order changes only as ads open, age and close."""
    position_decay: float = Field(default=POSITION_DECAY, ge=0)
    """The power by which the chance of being seen falls with the position."""
    sponsored: float = Field(default=1.0, ge=0, le=1)
    """The share of the ads that bid. The others pay nothing."""
    stopping: float = Field(default=0.0, ge=0, le=1)
    """The chance that a user leaves the page after a click."""
    reads_in_order: bool = False
    """Whether a user who sees an ad has seen all those above it. If not, each is seen by chance."""
    user_spread: float = Field(default=0.0, ge=0)
    """How much users differ: the deviation of their log-odds, and of the log of their searches."""
    tastes: bool = False
    """Whether users have a line of work, a home and likings, and tire of the ads that they see."""
    applications: bool = False
    """Whether some clicks lead to an application."""

    @property
    def has_memory(self) -> bool:
        """Whether a user's chances depend on the pages that the user was shown before."""
        return self.tastes or self.applications

    @property
    def users(self) -> int:
        if not self.tastes:
            return super().users
        return max(1, round(self.jobs * self.mean_views / VIEWS_PER_RETURNING_USER))

    @property
    def position_curve(self) -> NDArray[np.float64]:
        if not self.positions:
            return np.ones(POSITIONS)
        positions = np.arange(1.0, POSITIONS + 1)
        return positions**-self.position_decay * np.where(positions > FOLD, SCROLLING_SHARE, 1)

    @property
    def daily_searches(self) -> int:
        return max(1, round(self.jobs * self.mean_views / POSITIONS))
