"""The lift at the top of the front page and of a daily report."""

from collections.abc import Iterator

from clicklens.evidence.headline import Headline
from clicklens.report.page import Callout, Fact, tone_of


def lift_callouts(headline: Headline | None) -> Iterator[Callout]:
    """Why there is no figure is told further down the page."""
    if headline and headline.kind:
        side = -1 if headline.worse_since else next(iter(headline.lifts.values())).side
        yield Callout(headline.summary[0], tone_of(side), headline.summary[1:])


def lift_facts(headline: Headline | None) -> Iterator[Fact]:
    if not headline:
        return
    for what, figure in headline.lifts.items():
        doubt = "" if figure.side else ", within noise"
        label = f"{str(headline.kind).capitalize()} lift"
        yield Fact(label, f"{figure.lift:+z.0%}", f"in {what}{doubt}")
