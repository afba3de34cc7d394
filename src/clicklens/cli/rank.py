"""`clicklens rank`."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Table

from clicklens.cli.invocation import Invocation, command
from clicklens.cli.printable import plain_table

if TYPE_CHECKING:
    from clicklens.ctr.search.ranking import Ranking


@command
def rank(
    call: Invocation,
    query: Annotated[
        list[str], typer.Argument(help="The words that a job seeker would search for.")
    ],
    top: Annotated[int, typer.Option(min=1, metavar="N", help="How many ads to list.")] = 10,
) -> None:
    """List the ads to show for a query, by relevance x adjusted CTR x bid."""
    from clicklens.serving.ranking import rank_published

    ranking = rank_published(call.context, " ".join(query), top)
    call.emit(asdict(ranking), _headline(ranking), *([_table(ranking)] if ranking.ads else []))


def _headline(ranking: Ranking) -> str:
    query = " ".join(ranking.words)
    if not ranking.matches:
        return f"No active job matches '{query}'."
    shown = f"{len(ranking.ads):,} of {ranking.matches:,}"
    if ranking.words_matched == len(ranking.words):
        return f"Active jobs that match '{query}' ({shown}):"
    return (
        f"No active job has every word of '{query}'. These have {ranking.words_matched} ({shown}):"
    )


def _table(ranking: Ranking) -> Table:
    formats = {"relevance": ".3f", "adjusted_ctr": ".4f", "bid": ",.2f", "score": ".5f"}
    rows = (
        [ad.job_id, ad.title, *(format(getattr(ad, name), spec) for name, spec in formats.items())]
        for ad in ranking.ads
    )
    return plain_table(["job_id", "title", *formats], rows, formats)
