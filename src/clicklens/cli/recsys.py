"""`clicklens recsys`: compare recommenders on a file of ratings."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich import box
from rich.table import Column, Table

from clicklens.cli.invocation import Invocation, command
from clicklens.cli.printable import printable

if TYPE_CHECKING:
    from clicklens.recsys.results import RecsysOutcome

_HEADLINES = {
    "P@100\nall, top": ("precision", "all", "top", 100),
    "R@100\nall, top": ("recall", "all", "top", 100),
    "P@100\nall, any": ("precision", "all", "any", 100),
    "R@100\nall, any": ("recall", "all", "any", 100),
    "NDCG\ntested": ("ndcg", "tested", None, None),
    "RMSE\ntested": ("rmse", "tested", None, None),
}
_LEGEND = (
    "P is precision and R recall. Ranked: all unrated items, or the tested ones. "
    "Relevant: the top rating, or any. The report has the intervals."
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


def _headlines(outcome: "RecsysOutcome") -> "Table":
    values: dict[tuple[object, ...], float] = {
        (row.model, row.metric, row.candidates, row.relevant, row.k): row.value
        for row in outcome.results
    }
    table = _table(["Model"], [*_HEADLINES, "Fit (s)"])
    for model in outcome.coverage:
        figures = (_shown(values.get((model, *key)), ".4f") for key in _HEADLINES.values())
        table.add_row(model, *figures, _shown(outcome.fit_seconds.get(model), ".1f"))
    return table


def _top_lists(outcome: "RecsysOutcome") -> Iterator["Table | str"]:
    for model, rows in (outcome.top or {}).items():
        table = _table([f"Best by {model}", "Title"], ["Score", "Test rating"])
        for row in rows:
            numbers = _shown(row.score, ".4g"), _shown(row.test_rating, "g")
            table.add_row(printable(row.item), printable(row.title or ""), *numbers)
        yield from (table, "")


def _table(texts: list[str], numbers: list[str]) -> "Table":

    columns = (Column(name, justify="right") for name in numbers)
    return Table(
        *texts,
        *columns,
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
    )


def _shown(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)
