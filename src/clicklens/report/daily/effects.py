"""How much each word and each property of an ad raises or lowers its clicks, and how surely.

A raw weight would mislead: a word acts through itself and through its letters, and an industry
through several columns whose signs can oppose. So the model explains a sample of jobs, and an
effect is the mean of all that one thing adds to their logits.
"""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from clicklens.ctr.ad.model.ad_model import AdModel
from clicklens.ctr.ad.model.explanation import contributions
from clicklens.ctr.ad.model.parts import logit_parts, part_names
from clicklens.ctr.arrays import Floats, Ints, Mask
from clicklens.ctr.data.folds import EVERY_FOLD
from clicklens.ctr.data.window import Window
from clicklens.ctr.estimates import cluster_ids, numbered
from clicklens.ctr.features.categories import Category
from clicklens.ctr.features.continuous import Continuous
from clicklens.ctr.features.numbers import NumberGroup
from clicklens.ctr.features.terms import TermGroup
from clicklens.ctr.search.model.features import posting_days
from clicklens.ctr.search.training.results import Relative
from clicklens.ranking.advice.reasons import spoken
from clicklens.report.wording import count, listed

_FEWEST_JOBS, _OLD_DAYS, _TERMS_NAMED = 3, 30, 2
_FIELDS = {"title": "title", "body": "description"}
_MATCHES = ("tf-idf", "term frequency", "Jelinek-Mercer", "Dirichlet", "absolute discount")
_CAPITALS = ("words in capitals", "capitals", "share of capitals")
_LOOKS = {
    "is longer than average": ("length in words", "letters"),
    "has more words in CAPITALS than average": _CAPITALS,
    "has more exclamation marks than average": ("exclamation marks",),
    "has more question marks than average": ("question marks",),
    "has more digits than average": ("digits",),
}
_MEASURES = {
    **{
        f"The {name} {look}": [f"{field} {measure}" for measure in measures]
        for field, name in _FIELDS.items()
        for look, measures in _LOOKS.items()
    },
    **{
        f"The {name} matches popular searches": [f"query match in {field}: {m}" for m in _MATCHES]
        for field, name in _FIELDS.items()
    },
}
"""Measures that count together. A label is true of the ads whose first measure is above average."""


@dataclass(frozen=True)
class Effect:
    label: str
    change: float
    """In the clicks of a typical ad: 0.2 is 20% more."""
    jobs: int
    error: float
    """Roughly the standard error of log(1 + change), from those jobs' clicks and employers."""

    @property
    def size(self) -> float:
        return abs(math.log1p(self.change))

    @property
    def evidence(self) -> str:
        return "strong" if self.size > 3 * self.error else "fair" if self.is_clear else "weak"

    @property
    def is_clear(self) -> bool:
        return self.size > 2 * self.error


def change_in_clicks(model: AdModel, logits: Floats | float) -> Floats:
    """What these additions to the logit do to the clicks of a typical ad."""
    changes: Floats = expit(logit(model.overall_rate) + logits) / model.overall_rate - 1
    return changes


def _terms_in_words(labels: Collection[str]) -> str:
    """One name for labels such as `body has “night”` and `body has “night shift”`."""
    kind = max(labels, key=lambda one: (" has “" in one, one.startswith("title"))).partition("“")[0]
    terms = [label[len(kind) + 1 : -1] for label in labels if label.startswith(f"{kind}“")]
    # A pair with a word that other ads have too, such as “a nurse”, says no more than “nurse”.
    terms = [term for term in terms if {*term.split()} <= {*terms}] or terms
    named: list[str] = []
    for term in sorted(terms, key=len, reverse=True):
        if len(named) < _TERMS_NAMED and set(term.split()).isdisjoint(" ".join(named).split()):
            named.append(term)
    field, verb = kind.split(" ", 1)
    return f"The {_FIELDS[field]} {verb}{listed([f'“{term}”' for term in named])}"


class Effects:
    """A model's effects on the jobs of a window."""

    def __init__(self, model: AdModel, window: Window) -> None:
        self._model, self._jobs, self._record = model, window.jobs, window.record
        self._employers = numbered(cluster_ids(window.jobs))
        explained = contributions(model, window.jobs)
        self._by_label = explained.values.tocsc()
        self._places = {label: at for at, label in enumerate(explained.labels)}
        self._parts = dict(zip(part_names(model), logit_parts(model, window.jobs).T, strict=True))

    def spreads(self) -> dict[str, float]:
        """For each part of the logit, its deviation over the jobs."""
        return {name: float(part.std()) for name, part in self._parts.items()}

    def of_words(self) -> Iterator[Effect]:
        """Terms that are in exactly the same ads cannot be told apart, so they count as one."""
        groups = (one for one in self._model.features.groups if isinstance(one, TermGroup))
        together: dict[bytes, dict[str, Floats]] = {}
        for label in (label for group in groups for label in group.columns):
            if label in self._places and label.split()[0] in _FIELDS:
                cells = slice(*self._by_label.indptr[self._places[label] :][:2])
                terms = together.setdefault(self._by_label.indices[cells].tobytes(), {})
                terms[label] = self._by_label.data[cells]
        for key, terms in together.items():
            rows = np.frombuffer(key, self._by_label.indices.dtype)
            yield from self._effect(_terms_in_words(terms), rows, np.sum([*terms.values()], axis=0))

    def of_properties(self) -> Iterator[Effect]:
        for group in self._model.features.groups:
            if isinstance(group, Category):
                yield from self._of_category(group)
            elif isinstance(group, NumberGroup):
                yield from self._of_number(group)
            elif isinstance(group, Continuous):
                yield from self._of_measures(group)

    def of_age(self, by_age: Relative) -> Iterator[Effect]:
        """A new ad and an old one, as the search model sees them."""
        posted, first_seen = posting_days(self._jobs), self._record.first_seen()
        first_logs = first_seen.min(where=first_seen > 0, initial=first_seen.max())
        posted = np.where(np.isnan(posted) & (first_seen > first_logs), first_seen, posted)
        ages = self._record.first_day + np.arange(self._record.by_day.views.shape[1])
        ages = ages - posted[:, None]
        factors = np.interp(np.nan_to_num(ages), list(map(int, by_age.values)), by_age.factors)
        old = max((age for age in map(int, by_age.values) if age <= _OLD_DAYS), default=_OLD_DAYS)
        kinds = {"less than a day old": ages <= 0, f"{count(old, 'day')} old or older": ages >= old}
        dated = self._record.by_day.views.multiply(~np.isnan(ages))
        average = dated.multiply(factors).sum() / max(dated.sum(), 1)
        for age, is_counted in kinds.items():
            views = self._record.by_day.views.multiply(is_counted)
            if len(rows := np.flatnonzero(views.sum(axis=1))) >= _FEWEST_JOBS:
                change = float(views.multiply(factors).sum() / views.sum() / average) - 1
                error = self._error(rows, self._record.by_day.clicks.multiply(is_counted).sum())
                yield Effect(f"The ad is {age}", change, len(rows), error)

    def _of_category(self, group: Category) -> Iterator[Effect]:
        part, held = self._parts[group.name], group.entries(self._jobs).matrix().tocsc()
        labels = [f"The {spoken(group.name)} is “{value}”" for value in group.values]
        labels += [f"No {spoken(group.name)} is given"] * group.flags_none
        mean = part.mean()
        for label, rows in zip(labels, np.split(held.indices, held.indptr[1:-1]), strict=True):
            yield from self._effect(label, rows, part[rows] - mean)

    def _of_number(self, group: NumberGroup) -> Iterator[Effect]:
        """The top and the bottom quarter, and no value. Each is compared with the median."""
        values, name = group.column.read(self._jobs), spoken(group.name)
        kinds: dict[str, Mask] = {f"No {name} is given": np.isnan(values)}
        if not np.isnan(values).all():
            low, middle, high = np.nanquantile(values, [0.25, 0.5, 0.75], method="nearest")
            words = group.column.in_words
            kinds[f"The {name} is {words(high)} or more"] = (values >= high) & (high > middle)
            kinds[f"The {name} is {words(low)} or less"] = (values <= low) & (low < middle)
        for label, is_of_kind in kinds.items():
            rows = np.flatnonzero(is_of_kind)
            yield from self._effect(label, rows, self._parts[group.name][rows])

    def _of_measures(self, group: Continuous) -> Iterator[Effect]:
        values = group.measures.values(self._jobs, np.full(len(self._jobs), EVERY_FOLD))
        for label, names in _MEASURES.items():
            if names[0] in group.measures.names:
                first = values[:, group.measures.names.index(names[0])]
                places = [self._places[name] for name in names if name in self._places]
                logits, is_high = self._by_label[:, places].sum(axis=1), first > first.mean()
                if (~is_high).sum() >= _FEWEST_JOBS:
                    gaps = logits[is_high] - logits[~is_high].mean()
                    yield from self._effect(label, np.flatnonzero(is_high), gaps)

    def _effect(self, label: str, rows: Ints, logits: Floats) -> Iterator[Effect]:
        if len(rows) >= _FEWEST_JOBS and logits.any():
            change = float(change_in_clicks(self._model, logits.mean()))
            error = self._error(rows, self._record.clicks[rows].sum())
            yield Effect(label, change, len(rows), error)

    def _error(self, rows: Ints, clicks: float) -> float:
        """Clicks come by chance, and ads differ in ways that the model does not see."""
        between_ads = 1 / (self._model.strength * self._model.overall_rate)
        return math.sqrt(1 / (clicks + 1) + between_ads / len(np.unique(self._employers[rows])))
