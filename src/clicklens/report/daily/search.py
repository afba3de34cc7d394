"""The search model: how it did on the last days, and what it has learned."""

from collections.abc import Iterator

from clicklens.ctr.search.training.results import ForwardValidation, Relative, SearchSummary
from clicklens.report.charts import Plot, Series
from clicklens.report.learned import applications_in_words, users_in_words
from clicklens.report.page import Block, PageSection
from clicklens.report.tables import Column, Table

_LEAST_SPREAD = 0.01
_ENOUGH_NEW_CLICKS = 30


def search_section(summary: SearchSummary) -> PageSection:
    learned = (
        "The search model gives the chance that an ad is clicked for the query at hand. It learned "
        f"from {summary.views:,.0f} views since {summary.first_day}, with {summary.clicks:,.0f} "
        f"clicks and {summary.queries:,} distinct queries."
    )
    blocks = [learned, *_validation(summary.validation)]
    blocks += [*applications_in_words(summary.applications), *users_in_words(summary.users)]
    blocks.append(_spreads(summary.spreads, "a click"))
    if summary.applications:
        blocks.append(_spreads(summary.applications.spreads, "applying after a click"))
    if summary.by_age:
        blocks.append(_age(summary.by_age))
    blocks += map(_context, summary.by_context)
    return PageSection("Search model", [*blocks, _effects(summary)])


def _validation(result: ForwardValidation | None) -> Iterator[Block]:
    if result is None:
        yield "It is not validated: that needs clicks on at least two days."
        return
    yield (
        f"A model of the days before {result.first_day} predicted the rest with a log loss of "
        f"{result.log_loss:.4f}, against {result.baseline_log_loss:.4f} for position alone. "
        f"That is a gain of {result.gain:.1%} ({result.gain_low:.1%} to {result.gain_high:.1%})."
        f" It predicted {result.predicted_over_observed:.2f} times the clicks that came."
    )
    if result.new_ad_clicks >= _ENOUGH_NEW_CLICKS:
        yield (
            f"For ads that it had never seen it predicted {result.new_ad_predicted_clicks:,.0f} "
            f"clicks, and {result.new_ad_clicks:,.0f} came."
        )


def _spreads(spreads: dict[str, float], outcome: str) -> Table:
    columns = [Column("Part"), Column("Deviation", ".2f", has_bars=True)]
    rows = [[name, spread] for name, spread in spreads.items() if spread >= _LEAST_SPREAD]
    note = "In log-odds, over the views. At 0.1, a part typically moves the odds by a tenth."
    return Table(f"What moves the chance of {outcome}", columns, rows, note, is_half_width=True)


def _age(by_age: Relative) -> Plot:
    series = Series("", list(map(int, by_age.values)), by_age.factors)
    note = "The same ads and searches, as if every ad were this old."
    return Plot("An ad's age", [series], "days since posting", "chance over the mean", note)


def _context(relative: Relative) -> Table:
    columns = [Column("Value"), Column("Chance over the mean", ".2f")]
    rows = [[v or "(none)", f] for v, f in zip(relative.values, relative.factors, strict=True)]
    return Table(f"Context: {relative.name}", columns, rows, is_half_width=True)


def _effects(summary: SearchSummary) -> Table:
    columns = [Column("Effect of"), Column("Values", ","), Column("σ", ".2f")]
    rows = [[effect.name, effect.values, effect.sigma] for effect in summary.effects]
    note = "σ is how much the values differ, in log-odds. It is learned from the logs."
    return Table("Shrunken effects", columns, rows, note, is_folded=True)
