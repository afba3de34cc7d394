"""The measured lift: what each variant won per page, over what the control group won.

Two arms are compared within each day, so a change of their shares is not taken for a lift. One
user's pages are related, so the units of the interval are visitors: users, or else single searches.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import betainc

from clicklens.ctr.arrays import Floats, Ints, Mask, ratio
from clicklens.ctr.estimates import Estimate
from clicklens.ctr.monitoring.measure import RISK, as_factor
from clicklens.ctr.search.views import Labels, ordinals
from clicklens.documents import Figures
from clicklens.evidence.lift import Goal, Lift
from clicklens.ranking.variants import MODEL

LEAST_CLICKERS = 10
"""How many visitors of each arm must be expected to click, for a figure to be given."""

SMALLEST_LIFT = 0.02
"""No more days are asked for to find a lift that is smaller than this."""

RECENT_DAYS = (7, 1)
"""A loss is also looked for in these last days alone, as earlier gains would hide a new fault."""

_LARGEST_VISITOR = 0.1
"""A user with more than this share of many pages is probably not one person."""
_MANY_PAGES = 500
_OUTCOMES = ("clicks", "applications", "revenue")
_POWER_ERRORS = 0.84  # a lift this many standard errors past the margin is clear four times in five


class Variant(Figures):
    """One arm against the control group, on the days when both ran."""

    variant: str
    days: list[date]
    pages: int
    users: int
    control_pages: int
    clicks: Lift | None
    clicks_per_page: float | None = None
    control_clicks_per_page: float | None = None
    """Both weigh the days as the lift does."""
    applications: Lift | None = None
    revenue: Lift | None
    more_days: int | None
    """Roughly how many more a clear answer on clicks needs. None if it needs none."""
    more_days_for_applications: int | None = None
    """The same. While applications are too few for a figure, it is the wait for the first one."""
    worse_since: date | None
    """Set if the arm is clearly worse from that day on, allowing for a look every night."""


class Experiment(Figures):
    """If no variant has a figure, there is a `reason`."""

    control: str
    variants: tuple[Variant, ...] = ()
    reason: str | None = None
    control_share: float | None = None
    """The share of the visitors who were in the control group."""
    intended_share: float | None = None
    """Set only if `control_share` clearly departs from it."""
    notes: tuple[str, ...] = ()
    goal: Goal = "clicks"

    @property
    def headline(self) -> Variant | None:
        """The model's arm. Where the board named the arms itself, the largest."""
        return max(self.variants, key=lambda v: (v.variant.lower() == MODEL, v.pages), default=None)


@dataclass(frozen=True)
class Visits:
    """A row for each day, arm and visitor."""

    day: Ints
    """Ordinals."""
    arm: Ints
    visitor: Ints
    is_user: Mask
    pages: Floats
    clicks: Floats
    applications: Floats
    revenue: Floats

    def take(self, rows: Mask) -> "Visits":
        return Visits(*(getattr(self, field.name)[rows] for field in fields(self)))

    def on_days_of(self, *groups: Mask) -> "Visits":
        """The rows of these groups, on the days that every one of the groups has."""
        days = set.intersection(*(set(np.unique(self.day[rows])) for rows in groups))
        return self.take(np.any(groups, axis=0) & np.isin(self.day, list(days)))


def compare_arms(table: pa.Table, control: str, control_share: float) -> Experiment:
    """`table` has the columns of sql/warehouse/visits.sql. Names match in any case."""
    mixed = pc.sum(table.filter(table["variant"].is_null())["pages"]).as_py()
    notes: tuple[str, ...] = ()
    if mixed:
        notes += (f"Left out: {mixed:,} pages whose views name several variants.",)
    names, visits = _visits(table.filter(table["variant"].is_valid()))
    lowered = [name.lower() for name in names]
    if control.lower() not in lowered:
        return Experiment(control=control, reason=_no_control(control, names), notes=notes)
    if visits.pages.sum() >= _MANY_PAGES:
        largest = np.bincount(visits.visitor, visits.pages).max() / visits.pages.sum()
        if largest > _LARGEST_VISITOR:
            notes += (
                f"One user_id has {largest:.0%} of the pages, which widens the interval. If it "
                "stands for all who are not signed in, send none for them, and name it in "
                "floods.shared_ids.",
            )

    base = lowered.index(control.lower())
    is_control = visits.arm == base
    pairs = {
        name: visits.on_days_of(is_control, visits.arm == arm)
        for arm, name in enumerate(names)
        if arm != base
    }
    variants = [_variant(name, pair, base) for name, pair in pairs.items() if len(pair.day)]
    if not variants:
        reason = f"no other variant ran on the same day as {names[base]!r}"
        return Experiment(control=names[base], reason=reason, notes=notes)

    # A board's own A/B tool may split evenly, whatever our setting says.
    is_ours = [one.variant.lower() for one in variants] == [MODEL]
    intended = [control_share, *([] if is_ours else [1 / (len(variants) + 1)])]
    share, missed = _check_shares(visits.on_days_of(is_control, ~is_control), base, intended)
    too_few = (
        f"fewer than {LEAST_CLICKERS} visitors of an arm have clicked so far. Wait for more days"
    )
    return Experiment(
        control=names[base],
        variants=tuple(variants),
        reason=None if any(one.clicks for one in variants) else too_few,
        control_share=share,
        intended_share=missed,
        notes=notes,
    )


def _no_control(control: str, names: list[str]) -> str:
    if not names:
        return "no page has a variant. Log it with each view, and the page's search_id too"
    if [name.lower() for name in names] == [MODEL]:
        return "no page is in the control group. experiment.control_share gives its size"
    found = ", ".join(repr(name[:40]) for name in names[:10])
    return (
        f"no page has the variant {control!r}. The variants are: {found}. If one of them is the "
        "control group, name it in the setting experiment.control"
    )


def _visits(table: pa.Table) -> tuple[list[str], Visits]:
    """Each arm's name, as it is first spelled, and the rows."""
    labels = Labels.of(table["variant"])
    lowered = np.array([name.lower() for name in labels.values], object)
    _, firsts, arm = np.unique(lowered, return_index=True, return_inverse=True)
    return [labels.values[first] for first in firsts], Visits(
        ordinals(table["day"]).astype(np.int32),
        arm[labels.codes],
        table["visitor"].combine_chunks().dictionary_encode().indices.to_numpy(),
        *(table[name].to_numpy() for name in ("is_user", "pages", *_OUTCOMES)),
    )


def _variant(name: str, visits: Visits, control: int) -> Variant:
    is_own, days = visits.arm != control, np.unique(visits.day)
    weighted_clicks = _weights(visits, is_own.astype(int)) * visits.clicks
    clicks, applications, revenue = whole = _log_ratios(visits, control)
    worse_since = days[0] if _is_worse(whole) else None
    for first in (days[days > days[-1] - span][0] for span in RECENT_DAYS):
        if worse_since is None and first > days[0]:
            is_worse = _is_worse(_log_ratios(visits.take(visits.day >= first), control))
            worse_since = first if is_worse else None
    return Variant(
        variant=name,
        days=list(map(date.fromordinal, days)),
        pages=int(visits.pages[is_own].sum()),
        users=len(np.unique(visits.visitor[is_own & visits.is_user])),
        control_pages=int(visits.pages[~is_own].sum()),
        clicks=_lift(clicks) if clicks else None,
        clicks_per_page=float(weighted_clicks[is_own].sum()),
        control_clicks_per_page=float(weighted_clicks[~is_own].sum()),
        applications=_lift(applications) if applications else None,
        revenue=_lift(revenue) if revenue else None,
        more_days=_more_days(clicks, len(days)) if clicks else None,
        more_days_for_applications=_more_days(applications, len(days))
        if applications
        else _days_to_first_figure(visits, is_own, len(days)),
        worse_since=worse_since and date.fromordinal(worse_since),
    )


def _log_ratios(visits: Visits, control: int) -> list[Estimate | None]:
    """Of clicks, applications and revenue."""
    side = (visits.arm != control).astype(int)
    return [_log_ratio(visits, side, getattr(visits, outcome)) for outcome in _OUTCOMES]


def _weights(visits: Visits, side: Ints) -> Floats:
    """They turn a side's rows into a mean per page. Days weigh as Mantel and Haenszel's do."""
    day = visits.day - visits.day.min()
    pages = np.bincount(2 * day + side, visits.pages).reshape(-1, 2)
    day_weights = ratio(pages.prod(axis=1), pages.sum(axis=1))
    weights: Floats = ratio(day_weights[:, None] / day_weights.sum(), pages)[day, side]
    return weights


def _log_ratio(visits: Visits, side: Ints, won: Floats) -> Estimate | None:
    """The log of what side 1 won per page, over side 0."""
    day, weight = visits.day - visits.day.min(), _weights(visits, side)
    unit = 2 * visits.visitor.astype(np.int64) + side

    def by_unit(values: Floats) -> Floats:
        """Visitors x sides."""
        return np.bincount(unit, values, 2 * visits.visitor.max() + 2).reshape(-1, 2).astype(float)

    clickers, visitors = ((by_unit(one) > 0).sum(axis=0) for one in (won, visits.pages))
    if min(clickers[0], visitors[1] * clickers.sum() / visitors.sum()) < LEAST_CLICKERS:
        return None
    means = by_unit(weight * won).sum(axis=0)
    usual = ratio(np.bincount(day, won), np.bincount(day, visits.pages))[day] * visits.pages
    shares = by_unit(weight * usual) / by_unit(weight * usual).sum(axis=0)
    # The jackknife: how far the result moves without each visitor, who may be on both sides.
    surplus = ratio(by_unit(weight * won), means) - shares * (means > 0)
    squares = (ratio(surplus, 1 - shares) @ [-1, 1]) ** 2
    # Where a few heavy users make most of the error, it is itself unsure (Satterthwaite).
    freedom = float(ratio(squares.sum() ** 2, (squares**2).sum()))
    if not clickers[1]:  # which counts as half a visitor's clicks
        half = 0.5 * visitors[0] / (visitors[1] * clickers[0])
        return Estimate(math.log(half), 1.0, int(visitors[1]))
    return Estimate(math.log(means[1] / means[0]), math.sqrt(squares.sum()), 2 + round(freedom))


def _lift(log_ratio: Estimate) -> Lift:
    lift, low, high = (min(factor, 1e6) - 1 for factor in as_factor(log_ratio, 0.05))
    return Lift(lift=lift, low=low, high=high)


def _is_worse(log_ratios: Sequence[Estimate | None]) -> bool:
    """Whether an outcome clearly fell. To lose one and win another is a trade."""
    intervals = [one.interval(RISK) for one in log_ratios if one]
    is_loss = any(high < 0 for _, high in intervals)
    return is_loss and not any(_lift(one).side > 0 for one in log_ratios if one)


def sought_change(unclear: Lift) -> float:
    """The change to wait for. An estimate within its own error of zero says nothing of the size."""
    lift, low, high = np.log1p(np.maximum([unclear.lift, unclear.low, unclear.high], -0.999))
    return max(math.expm1(max(abs(lift), (high - low) / 4)), SMALLEST_LIFT)


def _more_days(log_ratio: Estimate, days: int) -> int | None:
    if (lift := _lift(log_ratio)).side:
        return None
    sought, (low, high) = math.log1p(sought_change(lift)), log_ratio.interval(0.05)
    detectable = (high - low) / 2 + _POWER_ERRORS * log_ratio.error
    more = math.ceil(days * (detectable / sought) ** 2 - days)
    return more if more > 0 else None


def _days_to_first_figure(visits: Visits, is_own: Mask, days: int) -> int | None:
    """Until the smaller arm can expect enough applicants. None if nobody has applied."""
    applicants = len(np.unique(visits.visitor[visits.applications > 0]))
    expected = applicants * min(is_own.mean(), 1 - is_own.mean())
    return max(math.ceil(days * LEAST_CLICKERS / expected) - days, 1) if applicants else None


def _check_shares(
    visits: Visits, control: int, intended: list[float]
) -> tuple[float, float | None]:
    """The control group's share of the visitors, and the intended one if it is clearly not that."""
    whole, last = (
        _split(one, control) for one in (visits, visits.take(visits.day == visits.day.max()))
    )
    share, possible = whole[0] / whole[1], [one for one in intended if 0 < one < 1]
    is_changed = not _fits(*last, share)  # then the last day says what the share is now
    if not possible or any(_fits(*(last if is_changed else whole), one) for one in possible):
        return share, None
    now = last[0] / last[1] if is_changed else share
    if is_changed and min(share, intended[0]) < now < max(share, intended[0]):
        return now, None  # the setting was changed during that day
    return now, min(possible, key=lambda one: abs(one - now))


def _split(visits: Visits, control: int) -> tuple[float, int]:
    """The visitors in the control group, and all. One in several arms is shared out by pages."""
    pages = np.bincount(visits.visitor, visits.pages)
    own = np.bincount(visits.visitor, visits.pages * (visits.arm == control))
    return float(ratio(own, pages).sum()), int(np.count_nonzero(pages))


def _fits(count: float, total: int, share: float) -> bool:
    """A binomial test."""
    at_least = betainc(count, total - count + 1, share)
    at_most = betainc(total - count, count + 1, 1 - share)
    return bool(min(at_least, at_most) > RISK / 2)
