"""The sections behind the comparison: cold users, convergence, settings and the protocol."""

from collections.abc import Iterator, Mapping

from clicklens.recsys.metrics import NDCG_AT_10
from clicklens.recsys.results import LEVEL
from clicklens.report.charts import Plot, Series
from clicklens.report.page import Block, PageSection
from clicklens.report.recsys.comparisons import headline_table, results_table
from clicklens.report.recsys.results import Results, short_label
from clicklens.report.tables import Column, Table
from clicklens.report.wording import count

_SPLITS = {
    "random": "a random {0:.0%} of the {1}s",
    "user": "a random {0:.0%} of each user's {1}s",
    "time": "the latest {0:.0%} of the {1}s",
    "last": "each user's latest {1}",
    "given": "a given {0:.0%} of the {1}s",
}


def sections(results: Results) -> Iterator[PageSection]:
    if results.study.cold_results:
        yield _cold_users(results)
    if plots := list(_convergence(results)):
        yield PageSection("Convergence", plots)
    names = [[name, model.fit.summary] for name, model in results.models.items()]
    full_names = Table("Full names", [Column("Model"), Column("What it is")], names)
    yield PageSection("Models", [full_names, _models(results), *_trials(results)])
    yield PageSection("Protocol", [*_protocol(results), results_table(results, "All results")])


def split_in_words(results: Results) -> str:
    split = results.split
    method = "time" if results.study.forward else split.method
    tested = _SPLITS[method].format(split.test / results.ratings.ratings, results.words.rating)
    return f"tested on {tested}" + (f", {split.repeats} times" if split.repeats > 1 else "")


def _cold_users(results: Results) -> PageSection:
    table = headline_table(results, "Cold users, in brief", cold=True)
    text = (
        f"Tested without any earlier {results.words.rating}: "
        f"{count(results.split.cold_users, 'user')}. "
        "A fitted model gives them the scores of its average user. They are in no figure above."
    )
    return PageSection(
        "Cold users", [text, table, results_table(results, "All results of cold users", cold=True)]
    )


def _convergence(results: Results) -> Iterator[Plot]:
    for name, model in results.models.items():
        for figure, curve in model.fit.curves.items():
            sweeps, values = zip(*curve, strict=True)
            series, note = [Series("", sweeps, values)], "In the final fit."
            if figure.startswith("validation"):
                kept = int(model.fit.settings["sweeps"] or 0)
                series.append(Series("", [kept], [values[kept - 1]], style="points"))
                note = f"In the trial. The final fit runs {count(kept, 'sweep')}, as marked."
            yield Plot(f"{name}: {figure}", series, "sweep", figure, note)


def _models(results: Results) -> Table:
    names = "Model", "Final settings", "Tuning"
    columns = [*map(Column, names), Column("Trials", "d"), Column("Fit (s)", ".1f")]
    fits = {name: model.fit for name, model in results.models.items()}
    rows = [
        [name, _listed(f.settings | f.facts), f.tuning.state, f.tuning.trials, f.seconds]
        for name, f in fits.items()
    ]
    note = "The time covers the trials and the final fit, and any first compilation."
    return Table("Settings and fitting times", columns, rows, note)


def _trials(results: Results) -> Iterator[Table]:
    goals = {metric.key: short_label(metric) for metric in (NDCG_AT_10, *results.study.metrics)}
    rows = [
        [name, _listed(trial.settings), goals.get(trial.goal, trial.goal), trial.value]
        for name, model in results.models.items()
        for trial in model.fit.trials
    ]
    if rows:
        columns = [*map(Column, ("Model", "Settings", "Goal")), Column("On validation", ".4f")]
        yield Table("Tuning trials", columns, rows, is_folded=True)


def _protocol(results: Results) -> Iterator[Block]:
    split, (item, rating, _, _) = results.split, results.words
    yield (
        f"The models were {split_in_words(results)}. Trials learned from {split.train:,} "
        f"{rating}s, and were stopped and tuned on {split.validation:,} more; the final fit "
        f"learned from both. No fit saw the {split.test:,} test {rating}s."
        + (" A user's clicks on one job count as one." if results.study.is_of_board else "")
    )
    tuning = results.study.tuning
    yield (
        f"Each model's trials could take work worth {tuning.budget:g} seconds on two idle cores, "
        "as estimated from the size of the data."
        if tuning.trials is None
        else f"Each model could take {count(tuning.trials, 'trial')}."
    )
    cold = f" The ranking includes {count(split.cold_items, f'tested {item}')} with no {rating}"
    yield (
        "Precision divides the hits by the length of the list, and recall by the relevant "
        f"{item}s. Tied scores get their expected value over all orders. The list score is 100 "
        f"times the NDCG at {results.short}."
    ) + (f"{cold} to learn from." if split.cold_items else "")
    repeats = " Figures are means over the repeats; counts and curves are the first's."
    yield (
        f"Intervals are the middle {LEVEL:.0%} of {results.study.resamples:,} bootstrap "
        "samples of the users. They show the chance in who was tested, not that in the fitting."
    ) + (repeats if split.repeats > 1 else "")
    rows = [[name, m.per_user_file] for name, m in results.models.items()]
    yield Table("Per-user values", [Column("Model"), Column("File")], rows, is_folded=True)


def _listed(settings: Mapping[str, float | None]) -> str:
    return ", ".join(f"{key} {value:g}" for key, value in settings.items() if value is not None)
