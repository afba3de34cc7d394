"""Changes to an ad that are worth scoring: its pay, and the qualifiers in its title."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from clicklens.ctr.features.columns import is_pay
from clicklens.ranking.ad_index import AdIndex, Selection
from clicklens.ranking.advice.ads import (
    Rate,
    all_of,
    appeal_of_wording,
    jobs_of,
    number_columns,
    sample_of,
    texts_of,
)
from clicklens.ranking.advice.reasons import quoted, spoken
from clicklens.ranking.advice.similar import Similar
from clicklens.ranking.advice.titles import Qualifiers

LEAST_GAIN = 0.03
"""A smaller relative gain is not worth an employer's time."""
_RAISE, _MOST_TITLES, _SIMILAR_READ, _LEAST_FIGURES = 0.1, 4, 1_000, 3


@dataclass(frozen=True)
class Change:
    text: str
    fields: dict[str, str]


def changes_of_pay(index: AdIndex, ad: Selection, similar: Similar) -> Iterator[Change]:
    """Pay in several columns, such as a range's two ends, changes in all of them at once."""
    job, columns = jobs_of(ad), {n: c for n, c in number_columns(index).items() if is_pay(n)}
    own = {name: column.read(job)[0] for name, column in columns.items()}
    if values := {name: x * (1 + _RAISE) for name, x in own.items() if x > 0}:
        fields = {name: columns[name].in_words(x) for name, x in values.items()}
        told = " and ".join(f"{spoken(name)} of {text}" for name, text in fields.items())
        yield Change(f"Offer {_RAISE:.0%} more pay, if you can: {told}", fields)
    elif similar.words and all(map(math.isnan, own.values())):
        others, fields = list(map(jobs_of, sample_of(similar.ads, _SIMILAR_READ))), {}
        for name, column in columns.items():
            figures = np.concatenate([column.read(jobs) for jobs in others])
            if np.count_nonzero(figures > 0) >= _LEAST_FIGURES:
                fields[name] = column.in_words(float(f"{np.median(figures[figures > 0]):.2g}"))
        if told := " and ".join(f"{spoken(name)} of {text}" for name, text in fields.items()):
            yield Change(f"Say what the job pays. Tried with what similar ads give: {told}", fields)


def changes_of_title(
    index: AdIndex,
    ad: Selection,
    similar: Similar,
    qualifiers: Qualifiers,
    query: list[str],
    rate: Rate,
) -> list[Change]:
    """Those that most improve the wording. No word of the query is dropped."""
    [own] = ad.ads.names.take(ad.rows).to_pylist()
    title = own["title"] or ""
    texts = {
        phrase.rest: f"Take {quoted(phrase.text)} out of the title, if that misleads nobody"
        for phrase in qualifiers.of(title)
        if set(query).isdisjoint(phrase.key)
    }
    if similar.words:
        others = filter(None, texts_of(sample_of(similar.ads, _SIMILAR_READ), "title"))
        for phrase, longer in qualifiers.additions(title, list(others)).items():
            texts[longer] = f"Add {quoted(phrase)} to the title, if that is true of the job"
    if not texts:
        return []
    edited = rate([{"job_id": own["job_id"], "title": one} for one in texts])
    gains = dict(zip(texts, appeal_of_wording(index, all_of(edited)), strict=True))
    least = appeal_of_wording(index, ad)[0] + LEAST_GAIN
    best = sorted(texts, key=lambda one: -gains[one])[:_MOST_TITLES]
    return [Change(texts[one], {"title": one}) for one in best if gains[one] >= least]
