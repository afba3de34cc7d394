"""The ads for one search in their order, and the reasons for it.

An ad's merit is its click chance. Without a search model, or by choice, it is relevance x adjusted
CTR. A search model that has seen no query cannot tell what fits one, so relevance multiplies its
chance too. `order` says how the goal and the bids come in.

Of a query's very many matches, only a shortlist is scored in full: those with the best rough merit.
"""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from clicklens.ctr.arrays import Floats, Ints, blocks
from clicklens.ctr.search.model.factor import Prediction
from clicklens.ctr.search.model.rough import rough_chances
from clicklens.ctr.search.model.search_model import PreparedAds, SearchModel
from clicklens.ctr.search.users.pasts import Pasts
from clicklens.ctr.search.users.user_model import PERSONAL_PARTS
from clicklens.ctr.search.views import Views, query_words
from clicklens.ranking.ad_index import AdIndex, Selection
from clicklens.ranking.ads import RatedAds
from clicklens.ranking.order import in_order, worth_of_click
from clicklens.ranking.shortlist import highest, ways_to_lead
from clicklens.ranking.variants import CONTROL
from clicklens.settings import RankingSettings

BRIEF = ("job_id", "click_chance", "application_chance", "bid", "score")
EXPLAINED = ("job_id", "title", "relevance", "adjusted_ctr", *BRIEF[1:], "why")

_SHORTLIST, _FOR_EACH_LISTED, _SAMPLE = 1_000, 30, 200
_EXACT = 3  # times the shortlist. Up to so many matches are all scored.
_FOR_USERS = 3  # times the shortlist, since a rough merit knows nothing of the user
_REASONS = 3
_NOTABLE = 5  # per cent. A change that the user's past makes is named from this size on.
_LEAST_FACTOR = 1e-3  # of the largest. It stands for a factor of 0, which has no logarithm.


@dataclass(frozen=True)
class Search:
    query: str
    job_ids: Mapping[str, str | None] | None = None
    """Each candidate's id as the caller wrote it, and as stored. None takes the matching ads."""
    given: RatedAds | None = None
    """Ads that are new or changed since the run."""
    context: Mapping[str, str | None] = field(default_factory=dict)
    top: int | None = None
    random: np.random.Generator | None = None
    """To explore: each ad's chance is then drawn from its posterior."""
    variant: str | None = None
    """None if the search is not in the experiment."""
    past: Pasts | None = None
    """The user's, as that of one view. For lists of jobs, it has one view for each user."""


class Ranking:
    """`columns` gives the ranked ads. A column is computed only if it is asked for."""

    unknown_context: Sequence[str] = ()
    """The columns of context whose value the model has not learned. The `Ranker` sets it."""

    def __init__(self, ad_index: AdIndex, search: Search, rules: RankingSettings) -> None:
        self._ad_index, self._search, model = ad_index, search, ad_index.search_model
        self.words, self.variant, self._rules = query_words(search.query), search.variant, rules
        self.by_relevance = rules.formula == "relevance" or model is None
        found, self.words_matched = self._find()
        self.candidates = sum(len(one.rows) for one in found)
        self._unknown = [at for one in found if one.ads is ad_index.unknown for at in one.places]
        self._luck = self._draws(found, search.random) if search.random else None
        self._usual: Ints | slice = slice(None)
        if search.job_ids is None and search.top:
            size = max(_SHORTLIST, _FOR_EACH_LISTED * search.top)
            if self.candidates > _EXACT * size:
                found = self._shortlist(found, size * (_FOR_USERS if search.past else 1))
        self._scored = sum(len(one.rows) for one in found)
        self._selections = [
            Selection(one.ads, one.rows[block], one.places[block])
            for one in found
            for block in blocks(len(one.rows))
        ]
        self._predictions = [
            self._predict(model, one.ads.searchable, one)
            for one in self._selections
            if model and isinstance(one.ads.searchable, PreparedAds)
        ]

        self._bid = self._gather(one.ads.bid[one.rows] for one in self._selections)
        self._expected = self._adjusted_ctr if self.by_relevance else self._predicted
        self._rate = self._expected if self._luck is None else self._chances(0)
        self._conversion = self._chances(1) if ad_index.knows_applications else None
        self._merits = self._find_merits()
        self._is_bidding = (self._bid > 0) & rules.use_bids
        worth = worth_of_click(rules, self._conversion)
        self._score = self._merits[0] * np.where(self._is_bidding, self._bid, worth)
        order = np.arange(self._scored) if search.variant == CONTROL else self._ordered(rules)
        self._order = order[: search.top]
        self.search, self.selections, self.whole_order = search, found, order

    @property
    def unknown_ids(self) -> list[str]:
        """As the caller wrote them, and whether or not `top` lists them."""
        ids = list(self._search.job_ids or ()) if self._unknown else []
        return [ids[place] for place in self._unknown]

    def columns(self, names: Iterable[str]) -> dict[str, list[Any]]:
        """Any of `EXPLAINED`, best ad first. `application_chance` needs logged applications."""
        return {name: self._column(name) for name in self._known(names)}

    def rows(self, names: Sequence[str]) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = [{} for _ in range(len(self._order))]
        for name in self._known(names):  # three times as fast as a `dict(zip(...))` for each row
            for row, value in zip(rows, self._column(name), strict=True):
                row[name] = value
        return rows

    def listing(self, candidates: Ints) -> Self:
        """The same search, with these of its candidates as the listed ads."""
        other = copy(self)
        other._order = candidates
        return other

    def differences(self) -> dict[str, Floats]:
        """What sets each listed ad apart from the average candidate, as logarithms of factors."""
        parts = self._log_factors().items()
        return {name: part[self._order] - part[self._usual].mean() for name, part in parts}

    def order_by_text(self) -> Ints:
        return np.argsort(-self._relevance, kind="stable")

    def _known(self, names: Iterable[str]) -> list[str]:
        return [n for n in names if n != "application_chance" or self._conversion is not None]

    def _find(self) -> tuple[list[Selection], int]:
        """The candidates, and how many of the query's words they hold if they were matched."""
        ids, given = self._search.job_ids, self._search.given
        if ids is None:
            return self._ad_index.match(self.words, given)
        return self._ad_index.select([*ids.values()], given), 0

    def _shortlist(self, found: list[Selection], size: int) -> list[Selection]:
        """The most promising ads, and an even sample that stands for the average candidate."""
        shorter, sample, listed = [], [], 0
        bids = [one.ads.bid.take(one.rows) for one in found]
        for one, bid in zip(found, bids, strict=True):
            is_kept = np.zeros(len(one.rows), bool)
            is_kept[:: (step := 1 + self.candidates // _SAMPLE)] = True
            for merit in (ways := self._rough_merits(one, bid, all_bid=all(map(np.all, bids)))):
                is_kept[highest(merit, size // len(ways))] = True
            kept = is_kept.nonzero()[0]
            shorter.append(Selection(one.ads, one.rows[kept], listed + np.arange(len(kept))))
            sample.append(shorter[-1].places[kept % step == 0])
            if self._luck is not None:
                self._luck[:, shorter[-1].places] = self._luck[:, one.places[kept]]
            listed += len(kept)
        self._usual = np.concatenate(sample)
        return shorter

    def _rough_merits(self, one: Selection, bid: Floats, *, all_bid: bool) -> list[Floats]:
        index, model, ads = self._ad_index, self._ad_index.search_model, one.ads.searchable
        alike, luck = one.ads.index.alike(self.words, one.rows), self._luck
        luck, chances = None if luck is None else luck[:, one.places], []
        if model and isinstance(ads, PreparedAds):
            views = self._views(one.rows)
            chances = list(rough_chances(model, ads, views, alike, self._rules.goal, luck))
        if self.by_relevance:
            chances[:1] = [one.ads.adjusted_ctr[one.rows] if luck is None else luck[0]]
        if needs_relevance(model, self._rules):
            idf, examples = index.idf(self.words, self._search.given), one.rows[alike.examples]
            relevance = index.relevance.of(self.words, idf, one.ads.index, examples)
            chances[0] = chances[0] * relevance[alike.codes]
        return ways_to_lead(chances, bid, self._rules, all_bid=all_bid)

    def _predict(self, model: SearchModel, ads: PreparedAds, one: Selection) -> list[Prediction]:
        past = self._search.past
        return model.predict(
            ads, self._views(one.rows), past and past.take(np.zeros_like(one.rows))
        )

    def _views(self, rows: Ints) -> Views:
        search = self._search
        return Views.of_search(rows, search.query, self._ad_index.next_day, search.context)

    def _find_merits(self) -> list[Floats]:
        if needs_relevance(self._ad_index.search_model, self._rules):
            return merits_by_relevance(self._relevance, self._rate)
        return [self._rate]

    def _ordered(self, rules: RankingSettings) -> Ints:
        page = np.zeros(self._scored, int)
        return in_order(page, self._merits, self._bid, rules, self._conversion)

    def _column(self, name: str) -> list[Any]:
        match name:
            case "job_id" if self._search.job_ids is not None:
                ids = list(self._search.job_ids)
                return [ids[place] for place in self._order.tolist()]
            case "job_id" | "title":
                return self._texts(name)
            case "why":
                return self._reasons()
            case "application_chance" if self._conversion is not None:
                values = self._click_chance * self._conversion
            case _:
                values = getattr(self, f"_{name}")
        return list(values[self._order].tolist())

    @property
    def _click_chance(self) -> Floats:
        return self._predicted if self.by_relevance and self._predictions else self._rate

    @cached_property
    def _predicted(self) -> Floats:
        return self._gather(one[0].chance for one in self._predictions)

    @cached_property
    def _adjusted_ctr(self) -> Floats:
        return self._gather(one.ads.adjusted_ctr[one.rows] for one in self._selections)

    @cached_property
    def _relevance(self) -> Floats:
        relevance = self._ad_index.relevance
        idf = self._ad_index.idf(self.words, self._search.given)
        return self._gather(
            relevance.of(self.words, idf, one.ads.index, one.rows) for one in self._selections
        )

    def _draws(self, found: list[Selection], random: np.random.Generator) -> Floats:
        """Factors x candidates: standard normal, or by relevance a rate from the ad's posterior."""
        luck = random.standard_normal((1 + self._ad_index.knows_applications, self.candidates))
        for one in found if self.by_relevance else ():
            posterior = one.ads.posterior(one.rows)
            luck[0, one.places] = random.beta(posterior.a, posterior.b)
        return luck

    def _chances(self, factor: int) -> Floats:
        """As drawn, if the search explores."""
        if self._luck is None:
            return self._gather(own[factor].chance for own in self._predictions)
        luck: Floats = self._luck[factor, : self._scored]
        if self.by_relevance and not factor:
            return luck
        pairs = zip(self._predictions, self._selections, strict=True)
        return self._gather(own[factor].draw(luck[one.places]) for own, one in pairs)

    def _gather(self, parts: Iterable[Floats | Ints]) -> Floats:
        """Values for each selection, as one array in the order of the candidates."""
        values = np.empty(self._scored)
        for one, part in zip(self._selections, parts, strict=True):
            values[one.places] = part
        return values

    def _texts(self, name: str) -> list[str | None]:
        texts, is_listed = np.empty(self._scored, object), np.zeros(self._scored, bool)
        is_listed[self._order] = True
        for one in self._selections:
            chosen = is_listed[one.places]
            texts[one.places[chosen]] = one.ads.names[name].take(one.rows[chosen]).to_pylist()
        return list(texts[self._order])

    def _reasons(self) -> list[str]:
        """What most sets each ad apart from the average candidate, as changes in per cent."""
        if not self.candidates or self.variant == CONTROL:
            return ["control group: the caller's order"] * len(self._order)
        labels, factors = zip(*self.differences().items(), strict=True)
        changes = np.rint(100 * np.expm1(apart := np.column_stack(factors)))
        largest = np.argsort(-np.abs(apart), axis=1, kind="stable")
        is_personal = np.isin(labels, PERSONAL_PARTS)
        is_named = (largest.argsort(axis=1) < _REASONS) | (is_personal & (abs(changes) >= _NOTABLE))
        reasons = [
            [f"{labels[at]} {change[at]:+,.0f}%" for at in parts if named[at] and change[at]]
            for parts, named, change in zip(
                largest.tolist(), is_named.tolist(), changes.tolist(), strict=True
            )
        ]
        for place in np.flatnonzero(np.isin(self._order, self._unknown)):
            reasons[place] = ["nothing is known of this ad"]
        for place in self.raised_to_slots():
            reasons[place].insert(0, "sponsored slot")
        return list(map("; ".join, reasons))

    def raised_to_slots(self) -> Ints:
        """The places of the listed ads that would stand lower without `sponsored_slots`."""
        if not self._rules.sponsored_slots:
            return np.zeros(0, int)
        without = np.argsort(self._ordered(self._rules.model_copy(update={"sponsored_slots": ()})))
        return np.flatnonzero(without[self._order] > np.arange(len(self._order)))

    def _log_factors(self) -> dict[str, Floats]:
        parts = {"relevance": _log(self._relevance)} if len(self._merits) > 1 else {}
        parts |= {"adjusted CTR": _log(self._expected)} if self.by_relevance else self._parts(0)
        if self._conversion is not None and self._rules.goal == "applications":
            for label, part in self._parts(1).items():
                name = label if label in PERSONAL_PARTS else f"applying: {label}"
                parts[name] = parts.get(name, 0.0) + part
        by_bid = np.zeros(self._scored)
        if self._is_bidding.any():  # a bid counts only against the other bids
            bids, is_usual = _log(self._bid), self._is_bidding[self._usual]
            usual = bids[self._usual][is_usual] if is_usual.any() else bids[self._is_bidding]
            by_bid = (bids - usual.mean()) * self._is_bidding
        return parts | {"bid": by_bid, "exploration": _log(self._rate / self._expected)}

    def _parts(self, factor: int) -> dict[str, Floats]:
        every = [one[factor].parts for one in self._predictions]
        return {label: self._gather(own[label] for own in every) for label in every[0]}


def needs_relevance(model: SearchModel | None, rules: RankingSettings) -> bool:
    return model is None or rules.formula == "relevance" or not model.features.knows_queries


def merits_by_relevance(relevance: Floats, adjusted_ctr: Floats) -> list[Floats]:
    """The adjusted CTR alone orders the ads whose relevance is 0."""
    return [relevance * adjusted_ctr, adjusted_ctr]


def _log(factors: Floats) -> Floats:
    return np.log(np.maximum(factors / (factors.max() or 1), _LEAST_FACTOR))
