"""`clicklens rank`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from clicklens.cli.invocation import Invocation, command
from clicklens.cli.run import ModelOption
from clicklens.cli.tables import AT_THE_TOP, one_line, plain_table
from clicklens.errors import UsageError

if TYPE_CHECKING:
    from rich.table import Table

    from clicklens.ranking.search import Ranking
    from clicklens.serving.explorer.review import Review

_FORMATS = {
    "relevance": ".3f",
    "adjusted_ctr": ".4f",
    "click_chance": ".4f",
    "application_chance": ".4f",
    "bid": ",.2f",
    "score": ".5f",
}


@command
def rank(
    call: Invocation,
    query: Annotated[
        list[str] | None, typer.Argument(help="The words that a job seeker would search for.")
    ] = None,
    top: Annotated[int, typer.Option(min=1, metavar="N", help="How many ads to list.")] = 10,
    context: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUE",
            help="A context column's value for this search, as in device=mobile. May be repeated.",
        ),
    ] = None,
    user: Annotated[
        str | None, typer.Option(metavar="ID", help="Order the ads for this user of the logs.")
    ] = None,
    explore: Annotated[
        bool,
        typer.Option("--explore", help="Draw each ad's chance at random, so new ads get tried."),
    ] = False,
    job: Annotated[
        str | None,
        typer.Option(
            metavar="ID",
            help="Review this one ad: how it does, why, and what may help. The query is optional.",
        ),
    ] = None,
    edits: Annotated[
        list[str] | None,
        typer.Option(
            "--try",
            metavar="NAME=VALUE",
            help="With --job: score the ad with another title or salary. May be repeated.",
        ),
    ] = None,
    model: ModelOption = None,
) -> None:
    """List the ads to show for a query, in the order that is served, and say why."""
    from clicklens.console import warn
    from clicklens.ctr.search.views import query_words
    from clicklens.ranking.search import EXPLAINED
    from clicklens.serving.loading import ranker_in

    text, values = " ".join(query or ()), named_values(context, "--context", "device=mobile")
    changed = named_values(edits, "--try", "salary=52000")
    if job is None and changed:
        raise UsageError("--try needs --job ID, to say which ad is changed.")
    if job is not None and (user or explore):
        raise UsageError("--job reviews an ad for its employer, and takes no --user or --explore.")
    if (job is None or text) and not query_words(text):
        raise UsageError(f"The query {text!r} has no words. Try: clicklens rank 'truck driver'")
    call.warn_of_training_settings("window_days", "exclude_days")
    ranker = ranker_in(call.context, model)
    if job is not None:
        from clicklens.serving.explorer.review import review

        found = review(ranker, job, text, values, changed, warn)
        call.emit(asdict(found), *map(one_line, _review_lines(found)))
        return
    ranking = ranker.ranking(
        text, None, warn, user_id=user, context=values, top=top, explore=explore
    )
    ads = ranking.rows(EXPLAINED)
    document = {
        "model": ranker.version,
        "formula": "relevance" if ranking.by_relevance else "click_chance",
        "words": ranking.words,
        "words_matched": ranking.words_matched,
        "matches": ranking.candidates,
        "ads": ads,
    }
    table: list[Table | str] = [ads_table(ranking, ads), AT_THE_TOP] if ads else []
    if ranker.rules.use_bids and any(ad["bid"] for ad in ads):
        table.append(
            "Ads with a bid trade places only with each other. Their score is chance x bid."
        )
    call.emit(document, _headline(ranking, len(ads)), *table)


def named_values(texts: list[str] | None, option: str, example: str) -> dict[str, str]:
    for text in texts or ():
        if "=" not in text:
            raise UsageError(f"{option} takes NAME=VALUE, as in {example}, not {text!r}.")
    return dict(text.split("=", 1) for text in texts or ())


def _review_lines(ad: Review) -> Iterator[str]:
    from clicklens.serving.explorer import sentences as say

    yield from (f"Ad {ad.job_id}: {ad.title or 'no title'}", "", say.verdict(ad.comparison))
    yield from (*say.comparison(ad.comparison), "", *say.standing(ad))
    yield from (f"  {say.effect(reason)}: {reason.text}" for reason in ad.reasons)
    yield from ("", "Changes that may help:" if ad.suggestions else say.without_suggestions(ad))
    for one in ad.suggestions:
        yield from (f"  {one.text}.", f"    {say.outcome(ad.standing, one)}")
    if ad.trial:
        yield from ("", f"With {say.fields(ad.trial)}:", f"  {say.outcome(ad.standing, ad.trial)}")
    yield from ("", say.CAUTION)


def _headline(ranking: Ranking, listed: int) -> str:
    query, held = " ".join(ranking.words), ranking.words_matched
    if not listed:
        return f"No active job matches '{query}'."
    shown = f"{listed:,} of {ranking.candidates:,}"
    if held == len(ranking.words):
        return f"Active jobs that match '{query}' ({shown}):"
    return f"No active job has every word of '{query}'. These have {held} ({shown}):"


def ads_table(ranking: Ranking, ads: list[dict[str, Any]]) -> Table:
    factors = ("relevance", "adjusted_ctr") if ranking.by_relevance else ("click_chance",)
    names = ["job_id", "title", *factors, "application_chance", "bid", "score", "why"]
    names = [name for name in names if name in ads[0]]
    rows = (
        [format(ad[name], _FORMATS[name]) if name in _FORMATS else ad[name] for name in names]
        for ad in ads
    )
    return plain_table([*names[:-1], "against the average match"], rows, numbers=_FORMATS)
