"""The open ads of the same profession as one ad, and how it does against them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clicklens.ctr.arrays import Mask
from clicklens.ctr.features.columns import is_place
from clicklens.ranking.ad_index import AdIndex, Selection
from clicklens.ranking.ads import columns_read
from clicklens.ranking.advice.ads import count_of, jobs_of, sample_of, texts_of
from clicklens.ranking.advice.titles import Qualifiers, Words

_LEAST_ADS, _LEAST_EMPLOYERS = 5, 3  # with fewer, a median would tell how one rival is doing
_TITLES_READ, _MOST_ROLE_WORDS = 10_000, 6


@dataclass(frozen=True)
class Similar:
    words: Words
    """Their titles have all of these. With none, they are all the other open ads."""
    ads: list[Selection]


@dataclass(frozen=True)
class Comparison:
    """A rate is the adjusted CTR: the chance of a click if the ad is seen, over all searches."""

    views: int
    clicks: int
    rate: float
    low: float
    high: float
    title_words: Words
    similar_ads: int
    typical_rate: float | None
    """The median of the similar ads, unless they are too few."""
    ahead_of: int | None


def learn_qualifiers(index: AdIndex) -> Qualifiers:
    ads = sample_of(index.open_ads(), _TITLES_READ)
    places = list(filter(is_place, columns_read(index.ad_model, index.search_model)))
    columns = {name: texts_of(ads, name) for name in ("employer", "industry", *places)}
    varied = {name for name, values in columns.items() if len(set(values) - {None}) > 1}
    knows_names = "employer" in varied and not varied.isdisjoint(places)
    return Qualifiers.learn([one or "" for one in texts_of(ads, "title")], columns, knows_names)


def similar_to(index: AdIndex, ad: Selection, role: Words) -> Similar:
    """While too few titles have every word of the role, its rarest word is given up."""
    open_ads, [employer] = index.open_ads(), texts_of([ad], "employer")
    others = _where(open_ads, [(o.rows != ad.rows[0]) | (o.ads is not ad.ads) for o in open_ads])
    holds = {word: [_in_title(word, one) for one in others] for word in role[:_MOST_ROLE_WORDS]}
    commonest = sorted(holds, key=lambda word: -sum(map(np.count_nonzero, holds[word])))
    for size in range(len(commonest), -1, -1):
        kept = tuple(word for word in holds if word in commonest[:size])
        masks = [np.all(own, axis=0) for own in zip(*map(holds.__getitem__, kept), strict=True)]
        if _are_enough(ads := _where(others, masks) if kept else others, employer):
            return Similar(kept, ads)
    return Similar((), [])


def compare(index: AdIndex, ad: Selection, similar: Similar) -> Comparison:
    record, rate = index.record_of(jobs_of(ad)), float(ad.ads.adjusted_ctr[ad.rows[0]])
    low, high = (float(end[0]) for end in ad.ads.posterior(ad.rows).interval())
    rates = np.concatenate([[], *(one.ads.adjusted_ctr[one.rows] for one in similar.ads)])
    return Comparison(
        int(record.views.sum()),
        int(record.clicks.sum()),
        rate,
        low,
        high,
        similar.words,
        len(rates),
        float(np.median(rates)) if len(rates) else None,
        int((rates < rate).sum()) if len(rates) else None,
    )


def _in_title(word: str, ads: Selection) -> Mask:
    holders, holds = ads.ads.index.ads_with(word), np.zeros(len(ads.ads.bid), bool)
    holds[holders] = ads.ads.index.counts(word, holders)[:, 0] > 0
    return holds[ads.rows]


def _where(ads: Sequence[Selection], masks: Sequence[Mask]) -> list[Selection]:
    pairs = zip(ads, masks, strict=True)
    return [Selection(one.ads, one.rows[mask], one.places[mask]) for one, mask in pairs]


def _are_enough(ads: list[Selection], own_employer: str | None) -> bool:
    """An ad without an employer counts as that of one more."""
    employers = texts_of(sample_of(ads, 1_000), "employer")
    rivals = len(set(employers) - {own_employer, None}) + employers.count(None)
    is_only_own = set(employers) == {own_employer}
    return count_of(ads) >= _LEAST_ADS and (rivals >= _LEAST_EMPLOYERS or is_only_own)
