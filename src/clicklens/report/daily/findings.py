"""What makes an ad get clicked on this board, and what makes people apply."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from clicklens.ctr.ad.model.ad_model import AdModel
from clicklens.ctr.ad.model.parts import EMPLOYER, RECORD, WORDING
from clicklens.ctr.data.window import Window
from clicklens.ctr.features.numbers import NumberGroup
from clicklens.ctr.search.model.effects import DAY, NEARNESS, QUERY, RECORD_FOR_QUERY
from clicklens.ctr.search.model.features import AGE, FIT, POSITION
from clicklens.ctr.search.training.results import Relative, SearchSummary
from clicklens.ranking.advice.reasons import spoken
from clicklens.report.charts import Plot, Series
from clicklens.report.daily.effects import Effect, Effects, change_in_clicks
from clicklens.report.page import Block, Callout, PageSection
from clicklens.report.tables import Column, Table
from clicklens.report.wording import WHAT_MATTERS, listed

_SAMPLE, _SHOWN, _NAMED = 2000, 8, 3
_SMALLEST_CHANGE, _SMALLEST_SPREAD, _NOTABLE_CONTEXT = 0.02, 0.05, 0.15
_PARTS = {
    FIT: "how well the ad fits the search",
    WORDING: "the ad's wording",
    AGE: "the ad's age",
    NEARNESS: "how near the job is to the searcher",
    RECORD: "the ad's own track record",
    RECORD_FOR_QUERY: "the ad's track record in the same search",
    EMPLOYER: "the employer",
    QUERY: "what was searched for",
}
_FIT_ADVICE = "To fit more searches, name the job in the title with the words that people type."
_WORD_ADVICE = (
    "A word may only mark a kind of job that people like or dislike. Add a word to an ad only if "
    "it is true of the job."
)
_CHANGE = Column("Clicks", "+.0%", has_bars=True)
_COLUMNS = [Column("When"), _CHANGE, Column("Ads", ","), Column("Evidence")]


@dataclass(frozen=True)
class Findings:
    parts: dict[str, float]
    """The deviation of each notable part of the logit, the largest first."""
    properties: list[Effect]
    words: list[Effect]
    sample_size: int

    @classmethod
    def of(cls, model: AdModel, search: SearchSummary | None, window: Window) -> "Findings":
        shuffled = np.random.default_rng(0).permutation(len(window))
        viewed_first = shuffled[np.argsort(window.record.views[shuffled] == 0, kind="stable")]
        sample = window.take(np.sort(viewed_first[:_SAMPLE]))
        effects = Effects(model, sample)
        of_age = effects.of_age(search.by_age) if search and search.by_age else ()
        parts = _notable(search.spreads if search else effects.spreads())
        return cls(parts, [*effects.of_properties(), *of_age], [*effects.of_words()], len(sample))

    def callout(self) -> Callout:
        if not self.parts:
            return Callout("The logs do not show yet what makes an ad get clicked here.")
        details = []
        for sign, how in ((1, "More clicks"), (-1, "Fewer clicks")):
            clear = [one for one in (*self.properties, *self.words) if one.is_clear]
            named = [
                f"{one.label[0].lower()}{one.label[1:]} ({one.change:+.0%})"
                for one in _surest(clear, sign, _NAMED)
            ]
            details += [f"{how} when: {'; '.join(named)}."] if named else []
        details += [_FIT_ADVICE] if _PARTS[FIT] in list(self.parts)[:_NAMED] else []
        most = listed(list(self.parts)[:_NAMED])
        return Callout(f"{WHAT_MATTERS} here: {most}.", "neutral", details)


def findings_sections(
    findings: Findings, model: AdModel, search: SearchSummary | None
) -> Iterator[PageSection]:
    blocks: list[Block] = [*_importance(WHAT_MATTERS, findings.parts)]
    tables = [
        *_tables("What", "s", findings.properties),
        *_tables("Words that", "", findings.words, _WORD_ADVICE),
    ]
    if tables:
        introduction = (
            "“Clicks” is the change against an ad that is otherwise alike, at the same position. "
            f"“Ads” counts the ads like this, out of {findings.sample_size:,}. Strong evidence is "
            "almost surely real, fair evidence is probably real, and weak evidence could be chance."
        )
        blocks += [introduction, *tables]
    blocks += number_curves(model)
    if search:
        blocks += [*_age_curve(search.by_age), *_contexts(search.by_context)]
    if blocks:
        yield PageSection("What makes an ad get clicked", _on_one_scale(blocks))
    if search and search.applications:
        parts = _notable(search.applications.spreads)
        if found := [*_importance("What matters most for applying, after a click", parts)]:
            yield PageSection("What makes people apply", found)


def _on_one_scale(blocks: Sequence[Block]) -> list[Block]:
    """Equal changes in clicks get equal bars, whichever table they are in."""
    tables = {id(one): one for one in blocks if isinstance(one, Table) and _CHANGE in one.columns}
    changes = [row[1] for table in tables.values() for row in table.rows]
    return [replace(tables[id(b)], bar_range=changes) if id(b) in tables else b for b in blocks]


def number_curves(model: AdModel) -> Iterator[Plot]:
    owner = model.features.column_groups()
    for at, group in enumerate(model.features.groups):
        if not isinstance(group, NumberGroup) or len(group.curve.knots) < 2:
            continue
        knots, coef, name = group.curve.knots, model.coef[owner == at], spoken(group.name)
        values = np.interp(np.linspace(0, len(knots) - 1, 81), np.arange(len(knots)), knots)
        yield Plot(
            f"Clicks by {name}",
            [Series("", values, change_in_clicks(model, group.curve.basis(values) @ coef))],
            " ".join(filter(None, [name, group.column.unit and f"({group.column.unit})"])),
            "change in clicks",
            f"Compared with an ad whose {name} is typical, and which is otherwise alike.",
            is_y_percent=True,
            y_covers=(-0.2, 0.2),
        )


def _notable(spreads: Mapping[str, float]) -> dict[str, float]:
    """By their plain names. The day and the position are left out, as no ad can change them."""
    return {
        _PARTS.get(name, f"the {spoken(name)}"): spread
        for name, spread in sorted(spreads.items(), key=lambda pair: -pair[1])
        if spread >= _SMALLEST_SPREAD and name not in (DAY, POSITION)
    }


def _importance(title: str, parts: Mapping[str, float]) -> Iterator[Table]:
    rows = [
        [name[0].upper() + name[1:], 100 * spread / max(parts.values())]
        for name, spread in list(parts.items())[:_SHOWN]
    ]
    if rows:
        note = "The most important counts as 100. The ad's position on the page is left out."
        yield Table(title, [Column("What"), Column("Importance", ".0f", has_bars=True)], rows, note)


def _tables(
    subject: str, ending: str, effects: Sequence[Effect], note: str = ""
) -> Iterator[Table]:
    for verb, sign in (("raise", 1), ("lower", -1)):
        rows = [[e.label, e.change, e.jobs, e.evidence] for e in _surest(effects, sign, _SHOWN)]
        if rows:
            title = f"{subject} {verb}{ending} clicks"
            yield Table(title, _COLUMNS, rows, note if sign > 0 else "", is_half_width=True)


def _surest(effects: Sequence[Effect], sign: int, most: int) -> list[Effect]:
    """The largest once chance is allowed for. Weak evidence only fills up a short list."""
    side = [one for one in effects if sign * one.change >= _SMALLEST_CHANGE]
    side.sort(key=lambda one: (not one.is_clear, one.error - one.size))
    chosen = [one for at, one in enumerate(side[:most]) if one.is_clear or at < _NAMED]
    return sorted(chosen, key=lambda one: (not one.is_clear, one.evidence != "strong", -one.size))


def _age_curve(by_age: Relative | None) -> Iterator[Plot]:
    if by_age and len(by_age.values) > 1:
        yield Plot(
            "Clicks by the ad's age",
            [Series("", list(map(int, by_age.values)), np.subtract(by_age.factors, 1))],
            "days since posting",
            "change in clicks",
            "Compared with the average over all ages, for the same ads and searches.",
            is_y_percent=True,
            y_covers=(-0.2, 0.2),
        )


def _contexts(by_context: Sequence[Relative]) -> Iterator[Table]:
    for context in by_context:
        changes, name = np.subtract(context.factors, 1), spoken(context.name)
        if np.abs(changes).max() >= _NOTABLE_CONTEXT:
            rows = [[v or "(none)", c] for v, c in zip(context.values, changes, strict=True)]
            columns = [Column(name.capitalize()), _CHANGE]
            note = "Compared with the average search."
            yield Table(f"Clicks by the search's {name}", columns, rows, note, is_half_width=True)
