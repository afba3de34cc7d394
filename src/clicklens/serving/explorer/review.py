"""All that is said of one ad. It may go to the employer, so it has no bid, rival's name or user."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from clicklens.ctr.features.columns import is_pay
from clicklens.ctr.text.tokeniser import words
from clicklens.errors import ClicklensError, InvalidField
from clicklens.printable import printable
from clicklens.ranking.advice.ads import all_of, jobs_of, number_columns, texts_of
from clicklens.ranking.advice.changes import LEAST_GAIN, Change, changes_of_pay, changes_of_title
from clicklens.ranking.advice.reasons import Reason, spoken
from clicklens.ranking.advice.similar import Comparison, compare, similar_to
from clicklens.ranking.search import Ranking
from clicklens.reading.frames import id_as_logged
from clicklens.reading.values.cells import as_text
from clicklens.serving.explorer.results import edited, explained, unheard
from clicklens.serving.ranking import Ranker
from clicklens.serving.scoring import Warn

_MOST_REASONS = 8


class UnknownAd(ClicklensError):
    pass


@dataclass(frozen=True)
class Standing:
    """Of an ad in one search."""

    click_chance: float
    application_chance: float | None
    place: int | None
    """None if the search does not find the ad."""
    matches: int


@dataclass(frozen=True)
class Trial:
    """A change to the ad, and where the changed ad would stand."""

    text: str
    fields: dict[str, str]
    standing: Standing


@dataclass(frozen=True)
class Review:
    model: str
    day: str
    job_id: str
    title: str | None
    employer: str | None
    is_open: bool
    bids_count: bool
    """Whether the ad is sponsored, and its place depends on that."""
    comparison: Comparison
    query: str
    context: dict[str, str | None]
    standing: Standing
    reasons: list[Reason]
    editable: dict[str, str]
    """The fields that can be tried with another value, each with the ad's own."""
    suggestions: list[Trial]
    trial: Trial | None


def review(
    ranker: Ranker,
    job_id: str,
    query: str,
    context: Mapping[str, str],
    edits: Mapping[str, str],
    warn: Warn,
) -> Review:
    """An empty query stands for the profession in the ad's title."""
    index, qualifiers = ranker.index, ranker.qualifiers
    [ad] = index.select([id_as_logged(job_id, "job")], None)
    if ad.ads is index.unknown:
        raise UnknownAd(f"No ad has the id {job_id!r}. A new ad is known once it is published.")
    [[job_id, title]] = (row.values() for row in ad.ads.names.take(ad.rows).to_pylist())
    role = qualifiers.role(title or "")
    similar, query = similar_to(index, ad, role), query.strip() or " ".join(role)
    is_open = bool(ad.ads.is_active[ad.rows[0]])
    names = ["title", *number_columns(index)] if is_open and ad.ads.jobs is not None else []
    editable = {name: " ".join((texts_of([ad], name)[0] or "").split()) for name in names}

    def tried(change: Change) -> Trial:
        changed = edited(ranker, [{"job_id": job_id, **change.fields}])
        _, after = _searched(ranker, job_id, query, unheard, context=context, jobs=changed)
        return Trial(change.text, change.fields, after)

    ranking, standing = _searched(ranker, job_id, query, warn, context=context)
    reasons, suggestions = [], []
    if standing.place:
        own = ranking.whole_order[[standing.place - 1]]
        [reasons] = explained(ranker, ranking, own, with_bids=False)
    if standing.place and editable:
        rate = partial(edited, ranker)
        changes = [
            *changes_of_pay(index, ad, similar),
            *changes_of_title(index, ad, similar, qualifiers, ranking.words, rate),
        ]
        gain = partial(_gain, ranker, standing)
        helpful = (one for one in map(tried, changes) if gain(one) >= LEAST_GAIN)
        suggestions = sorted(helpful, key=gain, reverse=True)
    fields = _changed(ranker, job_id, editable, edits)
    return Review(
        ranker.version,
        str(index.next_day),
        job_id,
        title,
        texts_of([ad], "employer")[0],
        is_open,
        bool(ranker.rules.use_bids and ad.ads.bid[ad.rows[0]] > 0),
        compare(index, ad, similar),
        query,
        dict(ranking.search.context),
        standing,
        reasons[:_MOST_REASONS],
        editable,
        suggestions,
        tried(Change("Your version", fields)) if fields else None,
    )


def _searched(
    ranker: Ranker, job_id: str, query: str, warn: Warn, **options: Any
) -> tuple[Ranking, Standing]:
    """The search is that of /rank. An ad that it does not find is scored alone, with no place."""
    ranking = ranker.ranking(query, None if query else [], warn, **options)
    [ad] = ranker.index.select([job_id], ranking.search.given)
    found = [one.places[one.rows == ad.rows[0]] for one in ranking.selections if one.ads is ad.ads]
    if len(own := np.concatenate([np.zeros(0, int), *found])):
        listed, place = ranking.listing(own), int((ranking.whole_order == own).argmax()) + 1
    else:
        listed, place = ranker.ranking(query, [job_id], unheard, **options), None
    [row] = listed.rows(["click_chance", "application_chance"])
    chances = row["click_chance"], row.get("application_chance")
    return ranking, Standing(*chances, place, ranking.candidates)


def _gain(ranker: Ranker, before: Standing, trial: Trial) -> float:
    """Towards the board's goal. A change that costs a place, or any outcome, gains nothing."""
    after = trial.standing
    gains = [after.click_chance / before.click_chance - 1]
    if before.application_chance and after.application_chance:
        gains.append(after.application_chance / before.application_chance - 1)
    if min(gains) < 0 or not (before.place and after.place and after.place <= before.place):
        return 0.0
    return gains[-1] if ranker.rules.goal == "applications" else gains[0]


def _changed(
    ranker: Ranker, job_id: str, editable: Mapping[str, str], edits: Mapping[str, str]
) -> dict[str, str]:
    """The edits that differ from the ad. One that the model would misread is refused."""
    fields = {name: " ".join(text.split()) for name, text in edits.items()}
    for name in fields.keys() - editable.keys():
        why = "The ad is closed, or an earlier release stored this ranker"
        why = f"You can try: {', '.join(editable)}" if editable else why
        raise InvalidField((name,), f"cannot be tried. {why}")
    # A form gives back each field as the page spelled it.
    fields = {n: x for n, x in fields.items() if x not in (editable[n], printable(editable[n]))}
    if "title" in fields and not words(as_text(fields["title"]) or ""):
        raise InvalidField(("title",), "needs at least one word")
    for name, column in number_columns(ranker.index).items():
        if fields.get(name):
            job = jobs_of(all_of(edited(ranker, [{"job_id": job_id, name: fields[name]}])))
            if np.isnan(value := column.read(job)[0]) or (is_pay(name) and value <= 0):
                fault = f"must be an amount such as {column.in_words(column.median)}, or empty"
                raise InvalidField((spoken(name),), fault)
    return fields
