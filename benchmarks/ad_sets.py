"""Real ads with their views and clicks, harder versions of them, and how predictions are judged."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import rel_entr

from benchmarks.real_data import real_data
from clicklens.ctr.ad.model.posterior import fit_strength

Rows = NDArray[np.int64]
Rates = NDArray[np.float64]

FOLDS = 5


@dataclass(frozen=True)
class AdSet:
    """`ads` has job_id, title, description, employer, views, clicks, and the named columns."""

    ads: pd.DataFrame
    categories: tuple[str, ...] = ()
    numbers: tuple[str, ...] = ()
    together: tuple[str, ...] = ("employer", "title")
    """Ads that agree in these columns stay in one fold."""

    @cached_property
    def rates(self) -> Rates:
        return (self.ads.clicks / self.ads.views).to_numpy()

    @cached_property
    def weights(self) -> Rates:
        """Tempered views: v / (1 + (v - 1) rho), with rho from a beta-binomial about a constant."""
        views, clicks = self.ads.views.to_numpy(float), self.ads.clicks.to_numpy(float)
        strength = fit_strength(np.full(len(views), self.rates.mean()), views, clicks)
        return views / (1 + (views - 1) / (1 + strength))

    @cached_property
    def groups(self) -> Rows:
        keys = [self.ads[name].fillna("").str.lower() for name in self.together]
        return self.ads.groupby(keys).ngroup().to_numpy()

    def folds(self, count: int = FOLDS) -> Iterator[tuple[Rows, Rows]]:
        """Training and test rows. Every ad is tested once."""
        fold = np.random.default_rng(0).permutation(self.groups.max() + 1)[self.groups] % count
        return ((np.flatnonzero(fold != n), np.flatnonzero(fold == n)) for n in range(count))

    def take(self, rows: Rows) -> "AdSet":
        return replace(self, ads=self.ads.iloc[rows].reset_index(drop=True))

    def divergences(self, predicted: Rates) -> Rates:
        """Each ad's KL divergence, times its weight."""
        y = self.rates
        return self.weights * (rel_entr(y, predicted) + rel_entr(1 - y, 1 - predicted))

    def constant(self) -> Rates:
        """For each ad, the best constant of the other folds."""
        predicted = np.empty(len(self.ads))
        for train, test in self.folds():
            predicted[test] = np.average(self.rates[train], weights=self.weights[train])
        return predicted

    def gain(self, predicted: Rates) -> float:
        return 1 - self.divergences(predicted).sum() / self.divergences(self.constant()).sum()


@cache
def load(name: str) -> AdSet:
    """One of `REAL`, or `SET/CHANGE/...` with any of `CHANGES`."""
    source, _, change = name.rpartition("/")
    if source:
        return CHANGES[change](load(source))
    jobs = pd.read_csv(real_data(f"{name}/jobs.csv.gz"), dtype=str)
    counts = pd.read_csv(real_data(f"{name}/counts.csv.gz"), dtype={"job_id": str})
    ads = jobs.merge(counts, validate="one_to_one").sort_values("job_id", ignore_index=True)
    named = REAL[name]
    columns = ["job_id", "title", "description", "employer", "views", "clicks"]
    return AdSet(
        ads.reindex(
            columns=[*columns, *named.get("categories", ()), *named.get("numbers", ())]
        ).astype({"description": "str", "employer": "str"}),
        **named,
    )


def _without(column: str) -> Callable[[AdSet], AdSet]:
    return lambda whole: replace(whole, ads=whole.ads.assign(**{column: pd.Series(dtype="str")}))


def _sample(size: int) -> Callable[[AdSet], AdSet]:
    return lambda whole: whole.take(np.sort(_random().permutation(len(whole.ads))[:size]))


def _with_fewer_views(whole: AdSet) -> AdSet:
    """Keep a fifth of the views, so that the filter drops many more ads."""
    random, ads = _random(), whole.ads
    clicks = random.binomial(ads.clicks, 0.2)
    views = clicks + random.binomial(ads.views - ads.clicks, 0.2)
    return replace(whole, ads=ads.assign(views=views, clicks=clicks)).take(np.flatnonzero(views))


def _with_near_copies(whole: AdSet) -> AdSet:
    """Post a fifth of the ads five more times on average, each at its original's rate.

    A copy's description gains a reference number, and so does the title of every other copy.
    """
    random, ads = _random(), whole.ads
    times = (random.random(len(ads)) < 0.2) * random.geometric(0.2, len(ads))
    copies = ads.loc[ads.index.repeat(times)].reset_index(drop=True)
    reference = " ref" + copies.index.astype(str)
    rates = (copies.clicks + 2 * whole.rates.mean()) / (copies.views + 2)
    copies = copies.assign(
        job_id=copies.job_id + reference,
        title=copies.title + reference.where(copies.index % 2 == 0, ""),
        description=copies.description + reference,
        clicks=random.binomial(copies.views, rates),
    )
    both = pd.concat([ads, copies]).sort_values("job_id", ignore_index=True)
    original = both.title.str.replace(r" ref\d+$", "", regex=True)
    return replace(whole, ads=both.assign(original=original), together=("employer", "original"))


def _random() -> np.random.Generator:
    return np.random.default_rng(1)


REAL = {
    "djinni": {"categories": ("industry", "tags"), "numbers": ("salary",)},
    "linkedin-2023": {"categories": ("state",), "numbers": ("monthly_salary",)},
    "upworthy": {"together": ("employer",)},  # its employer is the story
}
CHANGES: dict[str, Callable[[AdSet], AdSet]] = {
    "no-description": _without("description"),
    "no-employer": _without("employer"),
    "no-salary": lambda whole: replace(whole, numbers=()),
    "no-categories": lambda whole: replace(whole, categories=()),
    "no-tags": lambda whole: replace(whole, categories=("industry",)),
    "by-title": lambda whole: replace(whole, together=("employer", "title")),
    "by-employer": lambda whole: replace(whole, together=("employer",)),
    "500": _sample(500),
    "1000": _sample(1000),
    "fewer-views": _with_fewer_views,
    "near-copies": _with_near_copies,
}
