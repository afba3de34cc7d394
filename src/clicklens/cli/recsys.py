"""`clicklens recsys`: compare recommenders on a file of ratings."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.table import Table

from clicklens.cli.invocation import Invocation, command
from clicklens.cli.printable import plain_table

if TYPE_CHECKING:
    from clicklens.recsys.results import RecsysOutcome

_HEADLINES = {
    "P@100 top": "precision_all_top_100",
    "R@100 top": "recall_all_top_100",
    "P@100 any": "precision_all_any_100",
    "R@100 any": "recall_all_any_100",
    "NDCG": "ndcg_tested",
    "RMSE": "rmse_tested",
}
_LEGEND = (
    "P is precision and R recall over all unrated items, with the top rating or any as relevant. "
    "NDCG and RMSE are over the tested items. The report has the intervals."
)


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, show_default=False)


@command
def recsys(
    call: Invocation,
    ratings: Annotated[
        Path, typer.Argument(help="A table of user, item and rating, or a MovieLens folder or zip.")
    ],
    models: Annotated[str | None, _option("A,B", "The models to fit. Default: all.")] = None,
    export_split: Annotated[
        Path | None, _option("DIR", "Write train.csv, validation.csv and test.csv to this folder.")
    ] = None,
    scores: Annotated[
        list[str] | None,
        _option("NAME=FILE", "Also judge a table of user, item and score. May be repeated."),
    ] = None,
    top: Annotated[
        str | None, _option("USER", "List each model's best items for this user.")
    ] = None,
) -> None:
    """Compare recommenders on a file of ratings.

    The models are hpf, bnpf, bnbp, ccd, pca, hybrid, ials, ease, popularity and random. Those
    already fitted on the same split are not fitted again.
    """
    from clicklens.flows.runtime.launch import launch
    from clicklens.recsys.lineup import Lineup

    # Check the options first, so that a mistake is reported before a Prefect server starts.
    names = None if models is None else models.split(",")
    Lineup.parse(names, scores or (), call.context.settings.recsys.repeats)
    outcome = launch(
        call.context,
        "recsys",
        ratings=ratings.absolute(),
        models=names,
        scores=scores,
        export_split=export_split and export_split.absolute(),
        top=top,
    )
    show(call, outcome)


def show(call: Invocation, returned: Mapping[str, Any]) -> None:
    """Print what the flow returned."""
    from clicklens.recsys.results import RecsysOutcome

    outcome = RecsysOutcome(**returned)
    ending = [*outcome.conclusion, f"Report: {outcome.report}"]
    call.emit(returned, _headlines(outcome), _LEGEND, "", *_top_lists(outcome), *ending)


def _headlines(outcome: "RecsysOutcome") -> Table:
    values = {(row.model, row.of.key): row.value for row in outcome.results}
    numbers = [*_HEADLINES, "Fit (s)"]
    rows = (
        [
            model,
            *(_shown(values.get((model, key)), ".4f") for key in _HEADLINES.values()),
            _shown(outcome.fit_seconds.get(model), ".1f"),
        ]
        for model in outcome.coverage
    )
    return plain_table(["Model", *numbers], rows, numbers)


def _top_lists(outcome: "RecsysOutcome") -> Iterator[Table | str]:
    numbers = ["Score", "Test rating"]
    for model, items in (outcome.top or {}).items():
        rows = (
            [i.item, i.title, _shown(i.score, ".4g"), _shown(i.test_rating, "g")] for i in items
        )
        yield from (plain_table([f"Best by {model}", "Title", *numbers], rows, numbers), "")


def _shown(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)
