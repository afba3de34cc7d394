"""Why an ad stands where it does, in words that need no statistics.

A reason has a direction and one of three strengths, but no figure. In a search with two ads, a
figure would tell one employer how the other's ad is doing.
"""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from clicklens.ctr.ad.model.parts import EMPLOYER, RECORD, WORDING, ctr_of, logit_parts, part_names
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.search.model.effects import NEARNESS, RECORD_FOR_QUERY
from clicklens.ctr.search.model.features import AGE, FIT, posting_days
from clicklens.ctr.search.users.user_model import SEEN, TASTE
from clicklens.ranking.ad_index import AdIndex, Selection
from clicklens.ranking.advice.ads import (
    Rate,
    all_of,
    appeal_of_wording,
    jobs_of,
    number_columns,
    sample_of,
)
from clicklens.ranking.advice.titles import Phrase, Qualifiers
from clicklens.ranking.search import Ranking

_STRENGTHS = {0.4: "a lot", 0.15: "clearly", 0.04: "a little"}  # from this change in log-odds on
_RIVALS_READ, _MOST_PIECES = 300, 8
_APPLYING, _ADJUSTED = "applying: ", "adjusted CTR"
_FIT = ("it fits the search better than most", "it fits the search less well than most")
_SENTENCES = {
    FIT: _FIT,
    "relevance": _FIT,
    RECORD: ("it has had more {events} than expected", "it has had fewer {events} than expected"),
    RECORD_FOR_QUERY: (
        "in this search it has had more {events} than expected",
        "in this search it has had fewer {events} than expected",
    ),
    _ADJUSTED: ("it is clicked more often than most", "it is clicked less often than most"),
    EMPLOYER: ("the employer's other ads do well", "the employer's other ads get fewer {events}"),
    TASTE: ("it suits this user's past clicks", "it suits this user's past clicks less than most"),
    SEEN: ("how often this user has seen it already",) * 2,
    NEARNESS: ("where the job is, for a searcher in this place",) * 2,
    WORDING: ("its wording in general",) * 2,
    "bid": ("its bid, among the sponsored ads",) * 2,
}
"""For a part that helps, and for one that holds the ad back."""


@dataclass(frozen=True)
class Reason:
    text: str
    helps: bool
    strength: str


def reasons_for(
    index: AdIndex, listed: Ranking, qualifiers: Qualifiers, rate: Rate, *, with_bids: bool
) -> list[list[Reason]]:
    """For each listed ad, the strongest first."""
    ids, differences = listed.columns(["job_id"])["job_id"], listed.differences()
    reasons: list[list[Reason]] = [[] for _ in ids]
    for ads in index.select(ids, None):
        parts = {name: part[ads.places] for name, part in differences.items()}
        if not with_bids:
            del parts["bid"]
        jobs, is_whole = jobs_of(ads), ads.ads.jobs is not None
        if _ADJUSTED in parts and is_whole:
            del parts[_ADJUSTED]
            parts |= _rate_in_parts(index, ads, sample_of(listed.selections, _RIVALS_READ))
        of_words = _effects_of_words(index, ads, qualifiers, listed.words, rate) if is_whole else {}
        for row, place in enumerate(ads.places):
            own, named = {name: part[row] for name, part in parts.items()}, of_words.get(row, {})
            own[WORDING] = own.get(WORDING, 0.0) - sum(named.values())
            job = jobs.take(slice(row, row + 1)) if is_whole else None
            said = {_sentence(index, job, n, x > 0): x for n, x in own.items() if _strength(x)}
            ordered = sorted((said | named).items(), key=lambda pair: -abs(pair[1]))
            reasons[place] = [Reason(text, bool(x > 0), _strength(x)) for text, x in ordered]
    return reasons


def quoted(phrase: str) -> str:
    return f"the word{'s' * (' ' in phrase)} '{phrase}'"


def spoken(column: str) -> str:
    return column.replace("_", " ")


def _strength(change: float) -> str:
    return next((word for least, word in _STRENGTHS.items() if abs(change) >= least), "")


def _rate_in_parts(
    index: AdIndex, ads: Selection, rivals: list[Selection]
) -> dict[str, np.ndarray]:
    """The adjusted CTR against that of the `rivals`, by the parts of the ad model."""
    model, names = index.ad_model, list(dict.fromkeys([*part_names(index.ad_model), RECORD]))

    def parts_of(some: Selection) -> np.ndarray:
        predicted, parts = logit_parts(model, jobs_of(some)), np.zeros((len(some.rows), len(names)))
        parts[:, : predicted.shape[1]] = predicted
        learned = logit(some.ads.adjusted_ctr[some.rows]) - logit(ctr_of(model, predicted))
        parts[:, names.index(RECORD)] += learned
        return parts

    usual = np.vstack(list(map(parts_of, rivals))).mean(axis=0)
    return dict(zip(names, (parts_of(ads) - usual).T, strict=True))


def _effects_of_words(
    index: AdIndex, ads: Selection, qualifiers: Qualifiers, query: list[str], rate: Rate
) -> dict[int, dict[str, float]]:
    """For each ad, its title's notable words. Each is found by scoring the title without it."""
    trials: list[tuple[int, str, Phrase]] = [
        (row, ad["job_id"], piece)
        for row, ad in enumerate(ads.ads.names.take(ads.rows).to_pylist())
        for piece in qualifiers.pieces(ad["title"] or "")[:_MOST_PIECES]
        if set(query).isdisjoint(piece.key)
    ]
    effects: dict[int, dict[str, float]] = defaultdict(dict)
    if trials:
        edited = rate([{"job_id": job_id, "title": piece.rest} for _, job_id, piece in trials])
        whole, without = appeal_of_wording(index, ads), appeal_of_wording(index, all_of(edited))
        for (row, _, piece), appeal in zip(trials, without, strict=True):
            if _strength(change := whole[row] - appeal):
                effects[row][f"{quoted(piece.text)} in the title"] = change
    return effects


def _sentence(index: AdIndex, job: Jobs | None, label: str, helps: bool) -> str:
    name = label.removeprefix(_APPLYING)
    if name in _SENTENCES:
        sentence = _SENTENCES[name][not helps]
        text = sentence.format(events="clicks" if name == label else "applications")
        if text != sentence:
            return text
    else:
        text = f"its {spoken(name)}" if job is None else _fact(index, job, name)
    return text if name == label else f"{text} (for applications)"


def _fact(index: AdIndex, job: Jobs, name: str) -> str:
    """What the ad says under this name."""
    if name == AGE and name not in job.attributes.column_names:
        days = index.next_day.toordinal() - posting_days(job)[0]
        if math.isnan(days):
            return "how long it has been listed"
        return "it is new" if days < 2 else f"it was posted {days:,.0f} days ago"
    if (written := job.column(name)[0].as_py()) is None:
        return f"no {spoken(name)} is given"
    if (column := number_columns(index).get(name)) is None:
        return f"its {spoken(name)} is '{written}'"
    if math.isnan(value := column.read(job)[0]):
        return f"its {spoken(name)}, '{written}', is no figure that the model can read"
    return f"its {spoken(name)} is {column.in_words(value)}"
