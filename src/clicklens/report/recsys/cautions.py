"""What a reader must know before trusting the figures."""

from collections.abc import Iterator, Mapping

from clicklens.report.page import Callout
from clicklens.report.recsys.results import Results
from clicklens.report.wording import count, listed


def cautions(results: Results, stepped_aside: Mapping[str, str]) -> Iterator[Callout]:
    split = results.split
    if split.cold_users > split.tested_users / 4:
        warm = count(split.tested_users - split.cold_users, "user")
        text = f"These figures rest on {warm}: {split.cold_users:,} more have no training rating."
        yield Callout(text, "warning")
    yield from _blind(results)
    yield from _tuning(results)
    for name, reason in stepped_aside.items():
        yield Callout(f"{name} stepped aside.", "warning", [f"The reason: {reason}."])
    yield from _score_files(results)
    if notes := results.ratings.notes:
        yield Callout(f"Reading the ratings raised {count(len(notes), 'note')}.", "neutral", notes)


def _blind(results: Results) -> Iterator[Callout]:
    shown = [m for m in results.study.blind if m in results.headline or m.name == "precision"]
    if labels := [
        results.label(metric) for metric in shown if metric.candidates != "tested" or not metric.k
    ]:
        reason = (
            "The best and the worst order score alike when a list is as long as the candidates, "
            "or when each user's test ratings are equal."
        )
        text = f"These cannot tell models apart here, and name no winner: {'; '.join(labels)}."
        yield Callout(text, "warning", [reason])


def _tuning(results: Results) -> Iterator[Callout]:
    outcomes = {name: model.fit.tuning for name, model in results.models.items()}
    settings = results.study.tuning
    limit = (
        f"the budget of {settings.budget:g} s a model (recsys.tuning.budget)"
        if settings.trials is None
        else f"the limit of {count(settings.trials, 'trial')} (recsys.tuning.trials)"
    )
    if names := [name for name, outcome in outcomes.items() if outcome.state == "not tuned"]:
        cause = f"No search fitted within {limit}"
        cause = cause if results.split.validation else "There are no validation ratings"
        text = f"Not tuned, and so perhaps underrated: {listed(names)}."
        yield Callout(text, "warning", [f"{cause}. A model then has its starting settings."])
    if names := [name for name, outcome in outcomes.items() if outcome.state == "cut short"]:
        yield Callout(f"The search for {listed(names)} was cut short by {limit}.", "neutral")
    edges = [
        f"{name}.{setting} = {results.models[name].fit.settings[setting]:g}"
        for name, outcome in outcomes.items()
        for setting in outcome.edges
    ]
    if edges:
        text = f"At the edge of the grid, where a better value may lie beyond: {listed(edges)}."
        yield Callout(text, "warning", ["Set such a value under recsys to try it."])


def _score_files(results: Results) -> Iterator[Callout]:
    for name, model in results.models.items():
        if withheld := model.evaluation.withheld:
            text = (
                f"{name} scores little but the test pairs, which gives them away, so it is not "
                f"judged over {listed(withheld)} items."
            )
            yield Callout(text, "warning", ["To be judged there, score every candidate."])
        if missing := model.evaluation.unscored_ratings:
            text = f"{name} has no score for {count(missing, 'test rating')}."
            detail = "Missing pairs rank last, and leave its RMSE undefined."
            yield Callout(text, "warning", [detail])
