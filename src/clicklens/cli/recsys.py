"""`clicklens recsys`: compare recommenders on a file of ratings."""

import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.table import Table

from clicklens.cli.invocation import Invocation, command
from clicklens.cli.tables import plain_table

if TYPE_CHECKING:
    from clicklens.recsys.metrics import Metric
    from clicklens.recsys.results import RecsysOutcome
    from clicklens.report import tables

_ABBREVIATIONS = {"precision": "P", "recall": "R", "hit_rate": "HR"}
_LEGEND = (
    "P is precision, R recall and HR hit rate. `all`, `tested` or `listed` says what was ranked, "
    "and `top` or `any` what counts as a hit. The report explains each, and has the intervals."
)


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, show_default=False)


@command
def recsys(
    call: Invocation,
    ratings: Annotated[
        Path | None,
        typer.Argument(
            help="A table of user, item and any rating or count, or a MovieLens folder or zip.",
            show_default=False,
        ),
    ] = None,
    test: Annotated[
        Path | None, _option("FILE", "The test ratings of a given split. RATINGS then trains.")
    ] = None,
    validation: Annotated[
        Path | None, _option("FILE", "Its validation ratings. Default: drawn from RATINGS.")
    ] = None,
    candidates: Annotated[
        Path | None, _option("FILE", "Pairs of user and item to rank beside the test items.")
    ] = None,
    clicks: Annotated[
        bool, typer.Option("--clicks", help="Use the warehouse's own clicks, in place of a file.")
    ] = False,
    models: Annotated[
        str | None, _option("A,B", "The models to fit; your own as module:Class. Default: all.")
    ] = None,
    export_lists: Annotated[
        Path | None, _option("DIR", "Write every user's best items to this folder, by model.")
    ] = None,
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
    """Compare recommenders on ratings, on implicit feedback, or on the board's own clicks.

    The models are hpf, bnpf, bnbp, ccd, bmf, pca, hybrid, ials, ease, itemknn, rp3beta,
    popularity and random. Each is tuned on validation ratings, within recsys.tuning.budget. Those
    already fitted on the same split are not fitted again. --clicks also judges the lists of
    `clicklens recommend`.
    """
    from clicklens.flows.runtime.launch import launch
    from clicklens.recsys.model_list import ModelList, RatingFiles

    if ":" in (models or ""):
        sys.path.append(str(Path.cwd()))  # the user's own module may lie here
    # Check the options first, so that a mistake is reported before a Prefect server starts.
    names = None if models is None else models.split(",")
    ModelList.parse(names, scores or (), call.context.settings.recsys.repeats)
    RatingFiles.parse(ratings, test, validation, candidates, clicks)
    files = {"ratings": ratings, "test": test, "validation": validation, "candidates": candidates}
    folders = {"export_split": export_split, "export_lists": export_lists}
    paths = {name: path and path.absolute() for name, path in (files | folders).items()}
    outcome = launch(
        call.context, "recsys", **paths, clicks=clicks, models=names, scores=scores, top=top
    )
    show(call, outcome, with_figures=True)


def show(call: Invocation, returned: Mapping[str, Any], with_figures: bool = False) -> None:
    """Print which model to use, from what the flow returned."""
    from clicklens.recsys.results import RecsysOutcome, Study
    from clicklens.report.recsys import recommendations
    from clicklens.report.recsys.findings import cautions
    from clicklens.report.recsys.results import Results

    outcome = RecsysOutcome(**returned)
    results = Results(Study.read(call.context.artifacts.get("comparison", outcome.version)))
    answers = recommendations(results)
    parts: list[Table | str] = []
    for answer in answers:
        parts += [answer.callout.text, *(f"  {line}" for line in answer.callout.details), ""]
    if with_figures:
        if answers[0].table:
            parts += [_plain(answers[0].table), ""]
        parts += [_headlines(outcome), _LEGEND, "", *_top_lists(outcome)]
        parts += [callout.text for callout in cautions(results, outcome.stepped_aside)]
    call.emit(returned, *parts, f"Report: {outcome.report}")


def _plain(table: "tables.Table") -> Table:
    columns = table.columns
    rows = ([c.show(cell) for c, cell in zip(columns, row, strict=True)] for row in table.rows)
    return plain_table([c.name for c in columns], rows, [c.name for c in columns if c.format])


def _headlines(outcome: "RecsysOutcome") -> Table:
    values = {(row.model, row.of): row.value for row in outcome.results}
    numbers = [*map(_heading, outcome.headline), "Fit (s)"]
    rows = (
        [
            model,
            *(_shown(values.get((model, metric)), ".4f") for metric in outcome.headline),
            _shown(outcome.fit_seconds.get(model), ".1f"),
        ]
        for model in outcome.coverage
    )
    return plain_table(["Model", *numbers], rows, numbers)


def _heading(metric: "Metric") -> str:
    """Such as `P@100 all top`."""
    name = _ABBREVIATIONS.get(metric.name, metric.name.upper())
    words = f"{name}@{metric.k}" if metric.k else name, metric.candidates, metric.relevant
    return " ".join(filter(None, words))


def _top_lists(outcome: "RecsysOutcome") -> Iterator[Table | str]:
    for model, items in (outcome.top or {}).items():
        rows = ([i.item, i.title, _shown(i.score, ".4g")] for i in items)
        yield from (plain_table([f"Best by {model}", "Title", "Score"], rows, ["Score"]), "")


def _shown(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)
