"""Detect days on which click tracking broke, as opposed to a real change in behaviour.

A fault is a large step away from the usual click rate that does not last. So a day is compared
with the median of the days around it, as in a Hampel filter: the median ignores a short outage,
yet follows a lasting change as soon as that has the majority. Only the days' totals are needed,
so the verdict is the same whether or not a day ever had a run, or a model to judge it.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import dropwhile
from statistics import median_high, median_low

from clicklens.settings.monitoring import MonitorSettings

_REAL_SHIFT = 2.0  # a click rate may halve or double overnight with nothing broken
_DEVIATIONS = 3.0
_MAD_TO_DEVIATION = 1.4826
_MOST_WIDENING = 3.0


@dataclass(frozen=True)
class Traffic:
    day: date
    views: int
    clicks: int

    @property
    def rate(self) -> float:
        return self.clicks / self.views


@dataclass(frozen=True)
class TrackingFault:
    traffic: Traffic
    usual_rate: float

    def __str__(self) -> str:
        views, clicks, usual = self.traffic.views, self.traffic.clicks, self.usual_rate
        return f"{clicks:,} clicks on {views:,} views, where {usual * views:,.0f} are usual"


def judge_days(days: Sequence[Traffic], settings: MonitorSettings) -> dict[date, TrackingFault]:
    """The days that look broken. Days without clicks do not count towards the usual rate."""
    if settings.tracking is None:
        return {}
    with_clicks = [traffic for traffic in days if traffic.clicks]
    dates, reach = [traffic.day for traffic in with_clicks], 2 * settings.outage_days
    faults = {}
    for traffic in days:
        start, stop = bisect_left(dates, traffic.day), bisect_right(dates, traffic.day)
        around = with_clicks[max(0, start - reach) : stop + reach]
        if around and (fault := _judge(traffic, around, settings.tracking)):
            faults[traffic.day] = fault
    return faults


def application_outages(days: Sequence[Traffic], settings: MonitorSettings) -> dict[date, float]:
    """The days on which applications went unlogged, each with the usual applications per click.

    In `days`, read clicks for views, and the applications stamped on the day for clicks. Low days
    in a row are judged together, so that a small board's outage is found too. If applications keep
    coming at the low rate for more than `outage_days`, it is the new level.
    """
    outages: dict[date, float] = {}
    sound: list[Traffic] = []
    low: list[Traffic] = []
    for today in dropwhile(lambda one: not one.clicks, days) if settings.tracking else ():
        usual = _pooled(sound or [today])
        if today.rate * (settings.tracking or 1) >= usual.rate:
            sound, low = [*sound, *(one for one in low if one.day not in outages), today], []
            continue
        low.append(today)
        if sum(one.clicks > 0 for one in low) > settings.outage_days:
            outages = {day: rate for day, rate in outages.items() if day < low[0].day}
            sound, low = low, []
        elif _is_beyond_a_shift(_pooled(low), usual.views, usual.clicks):
            outages |= {one.day: usual.rate for one in low}
    return outages


def _pooled(days: Sequence[Traffic]) -> Traffic:
    return Traffic(days[-1].day, sum(one.views for one in days), sum(one.clicks for one in days))


def _judge(traffic: Traffic, around: Sequence[Traffic], factor: float) -> TrackingFault | None:
    # A tie goes to the higher rate: clicks are lost far more often than they are made up.
    usual = median_high(other.rate for other in around)
    distances = [abs(math.log(other.rate / usual)) for other in around]
    # A board whose rate jumps about from day to day gets more room.
    by_spread = _REAL_SHIFT * math.exp(_DEVIATIONS * _MAD_TO_DEVIATION * median_low(distances))
    factor = min(max(factor, by_spread), factor * _MOST_WIDENING)
    if usual / factor <= traffic.rate <= usual * factor:
        return None
    peers = [other for other in around if usual / factor <= other.rate <= usual * factor]
    views, clicks = sum(peer.views for peer in peers), sum(peer.clicks for peer in peers)
    return TrackingFault(traffic, usual) if _is_beyond_a_shift(traffic, views, clicks) else None


def _is_beyond_a_shift(traffic: Traffic, views: int, clicks: int) -> bool:
    """Whether the two rates differ by more than a real shift, in a likelihood-ratio test."""
    apart = traffic.rate / (clicks / views)
    weighted_views = traffic.views * min(max(apart, 1 / _REAL_SHIFT), _REAL_SHIFT)
    rate = (traffic.clicks + clicks) / (weighted_views + views)
    cells = ((traffic.clicks, rate * weighted_views), (clicks, rate * views))
    deviance = 2 * sum(count * math.log(count / expected) for count, expected in cells if count)
    return deviance > _DEVIATIONS**2
