"""The words and features that raise and lower CTR.

A raw weight would mislead: a word acts through itself and through its letters, on a tf-idf scale,
and a measure acts through up to three columns whose signs can oppose. So the model explains a
sample of jobs, and an effect is a feature's mean contribution to their logits.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from clicklens.ctr.ad.model.ad_model import AdModel
from clicklens.ctr.ad.model.explanation import contributions
from clicklens.ctr.data.folds import EVERY_FOLD
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.features.categories import Category, CategoryWords
from clicklens.ctr.features.continuous import Continuous
from clicklens.ctr.features.numbers import NumberGroup
from clicklens.ctr.features.records import Records
from clicklens.ctr.features.terms import TermGroup
from clicklens.report.charts import Plot, Series
from clicklens.report.page import Block, PageSection
from clicklens.report.tables import Column, Table
from clicklens.report.wording import count

_SAMPLE, _FEWEST_JOBS, _SHOWN, _SMALLEST = 2000, 3, 10, 0.005


@dataclass(frozen=True)
class Effect:
    feature: str
    label: str
    logit: float
    jobs: int


def effects_section(model: AdModel, jobs: Jobs, selected: Mapping[str, float]) -> PageSection:
    """`selected` is the share of the rounds that gave each feature a weight."""
    sample = jobs.take(np.sort(np.random.default_rng(0).permutation(len(jobs))[:_SAMPLE]))
    words, others = measure_effects(model, sample)
    tables = [*_tables("Words", words, selected), *_tables("Other features", others, selected)]
    blocks: list[Block] = ["No word or feature moves the model's predictions noticeably."]
    if tables:
        introduction = (
            "How much each feature changes the odds of a click, for the jobs that have it among "
            f"{count(len(sample), 'job')}. These are associations: editing an ad "
            "need not move its CTR as much. “Rounds” is the share of the validation rounds that "
            "kept the feature, and “high” is above the average."
        )
        blocks = [introduction, *tables]
    blocks += number_curves(model)
    return PageSection("What moves CTR", blocks)


def measure_effects(model: AdModel, jobs: Jobs) -> tuple[list[Effect], list[Effect]]:
    """The effects of words, and of the rest. A measure compares jobs above its mean with others."""
    if len(jobs) < _FEWEST_JOBS:
        return [], []
    parts = contributions(model, jobs)
    by_label = parts.values.tocsc()
    place = {label: at for at, label in enumerate(parts.labels)}
    totals, holders = by_label.sum(axis=0), np.diff(by_label.indptr)

    def of_indicators(labels: list[str]) -> Iterator[Effect]:
        for label in labels:
            if (at := place.get(label)) is not None and holders[at] >= _FEWEST_JOBS:
                yield Effect(label, label, totals[at] / holders[at], int(holders[at]))

    def of_measures(group: Continuous) -> Iterator[Effect]:
        values = group.measures.values(jobs, np.full(len(jobs), EVERY_FOLD))
        for name, is_high in zip(group.measures.names, (values > values.mean(0)).T, strict=True):
            if name in place and _FEWEST_JOBS <= is_high.sum() <= len(jobs) - _FEWEST_JOBS:
                logits = by_label[:, [place[name]]].toarray()
                gap = logits[is_high].mean() - logits[~is_high].mean()
                yield Effect(name, f"{name}: high", gap, int(is_high.sum()))

    def of_records(group: Records) -> Iterator[Effect]:
        for name, lifts in zip(group.columns, group.lifts(jobs).T, strict=True):
            for how, side in (("better", lifts[lifts > 0]), ("worse", lifts[lifts < 0])):
                if name in place and len(side) >= _FEWEST_JOBS:
                    yield Effect(name, f"{name} did {how} than expected", side.mean(), len(side))

    words: list[Effect] = []
    others: list[Effect] = []
    for group in model.features.groups:
        if isinstance(group, TermGroup):
            words += of_indicators(group.columns)
        elif isinstance(group, Category | CategoryWords):
            others += of_indicators(group.columns)
        elif isinstance(group, Continuous):
            others += of_measures(group)
        elif isinstance(group, NumberGroup):
            others += of_indicators([group.missing_label])
        elif isinstance(group, Records):
            others += of_records(group)
    return words, others


def number_curves(model: AdModel) -> Iterator[Plot]:
    owner = model.features.column_groups()
    for at, group in enumerate(model.features.groups):
        if not isinstance(group, NumberGroup) or len(group.curve.knots) < 2:
            continue
        knots, coef, words = group.curve.knots, model.coef[owner == at], group.column.in_words
        values = np.interp(np.linspace(0, len(knots) - 1, 81), np.arange(len(knots)), knots)
        yield Plot(
            f"How the odds of a click change with {group.name}",
            [Series("", values, np.expm1(group.curve.basis(values) @ coef))],
            " ".join(filter(None, [group.name, group.column.unit and f"({group.column.unit})"])),
            "odds, against the median",
            f"For ads that are otherwise alike. Below {words(knots[0])} and above "
            f"{words(knots[-1])} the effect stays as it is there.",
            is_y_percent=True,
        )


def _tables(what: str, effects: list[Effect], selected: Mapping[str, float]) -> Iterator[Table]:
    columns = [
        Column("Feature"),
        Column("Odds", "+.0%", has_bars=True),
        Column("Jobs", ","),
        Column("Rounds", ".0%"),
    ]
    for verb, sign in (("raise", 1), ("lower", -1)):
        side = [effect for effect in effects if sign * effect.logit > _SMALLEST]
        rows = [
            [effect.label, np.expm1(effect.logit), effect.jobs, _rounds(effect, selected)]
            for effect in sorted(side, key=lambda effect: -abs(effect.logit))[:_SHOWN]
        ]
        if rows:
            yield Table(f"{what} that {verb} CTR", columns, rows, is_half_width=True)


def _rounds(effect: Effect, selected: Mapping[str, float]) -> float:
    """The share of rounds that kept the feature in its most-kept form, such as f or f (log)."""
    forms = f"{effect.feature} ("
    shares = [share for name, share in selected.items() if name.startswith(forms)]
    return max([selected.get(effect.feature, 0.0), *shares])
