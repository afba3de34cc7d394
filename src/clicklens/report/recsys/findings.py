"""Who leads on each measure, and what limits the figures. Only a sure lead is called one."""

from collections.abc import Iterator, Mapping

from clicklens.recsys.metrics import NDCG, RMSE, Metric
from clicklens.report.page import Callout, Tone
from clicklens.report.recsys.lengths import lengths_lost
from clicklens.report.recsys.results import Results
from clicklens.report.wording import count, listed


def findings(results: Results) -> list[Callout]:
    return [*_leaders(results), *_families(results), *_hybrid(results)]


def _tasks(results: Results) -> dict[Metric, str]:
    """The contests that these ratings can decide."""
    wanted = f"{results.words.item}s" if results.ratings.is_implicit else "top-rated items"
    is_longest = results.long == results.cutoffs[-1]
    where = "in the catalogue" if is_longest else f"for a list of {results.long}"
    tasks = {
        Metric("hit_rate", "listed", "any", results.short): "ranking the listed candidates",
        results.finding: f"finding {wanted} {where}",
        Metric("ndcg", "all", k=results.short): f"ordering a list of {results.short}",
        NDCG: "ordering the rated items",
        RMSE: "predicting the rating",
    }
    return {metric: task for metric, task in tasks.items() if not results.is_blind(metric)}


def _leaders(results: Results) -> Iterator[Callout]:
    claims, undecided, details = [], [], []
    for metric, task in _tasks(results).items():
        rows = results.on(metric)
        if len(rows) < min(2, len(results.models)):
            continue
        best = next(iter(rows))
        level = [model for model in rows if not results.beats(metric, best, model)]
        if len(level) == len(rows):
            undecided.append(task)
        else:
            claims.append(f"{task}: {listed(level)}{' (too close to tell)' if level[1:] else ''}.")
        figures = ", ".join(f"{model} {row.value:.4f}" for model, row in list(rows.items())[:3])
        details.append(f"{results.label(metric)}: {figures}.")
    if len(results.models) == 1:
        yield Callout("One model was judged, so there is nothing to compare.", "neutral", details)
        return
    if claims:
        yield Callout(f"Best at {' At '.join(claims)}", "neutral", details)
    if undecided:
        text = f"No model has a clear lead at {', nor at '.join(undecided)}."
        yield Callout(text, "neutral", [] if claims else details)


def _families(results: Results) -> Iterator[Callout]:
    """Poisson against Gaussian factorization, on the three comparisons."""
    poisson = [name for name, model in results.models.items() if model.fit.family == "Poisson"]
    if not poisson or "ccd" not in results.models or results.is_blind(NDCG):
        return
    finding = results.precision_and_recall("all", "top", results.long)
    metrics = *finding, Metric("precision", "tested", "top", results.long), NDCG
    winners = {metric: _winner(results, metric, poisson) for metric in metrics}
    catalogue = winners[finding[0]] if winners[finding[0]] == winners[finding[1]] else None
    text = (
        f"{catalogue or 'Neither family'} clearly ranks the whole catalogue better; "
        f"{winners[NDCG] or 'neither family'} clearly orders the rated items better."
    )
    details = [
        f"{results.label(metric)}: {f'{winner} is ahead' if winner else 'no clear lead'}."
        for metric, winner in winners.items()
    ]
    yield Callout(text, "neutral", [*details, *_controls(results, poisson)])


def _winner(results: Results, metric: Metric, poisson: list[str]) -> str | None:
    if all(results.beats(metric, model, "ccd") for model in poisson):
        return "Poisson factorization"
    if all(results.beats(metric, "ccd", model) for model in poisson):
        return "Gaussian factorization (ccd)"
    return None


def _controls(results: Results, poisson: list[str]) -> Iterator[str]:
    """Whether `ccd` loses the catalogue by being Gaussian, or by ignoring the unrated cells."""
    controls = [
        control
        for control in ("ials", "ease")
        if all(results.beats(results.finding, control, model) for model in [*poisson, "ccd"])
    ]
    if controls and _winner(results, results.finding, poisson) == "Poisson factorization":
        yield (
            f"Gaussian models fitted on all cells ({listed(controls)}) beat the Poisson models "
            "over all items. So ccd seems to lack the unrated cells, and not a Poisson likelihood."
        )


def _hybrid(results: Results) -> Iterator[Callout]:
    wins, details = [], []
    for metric, rival in (results.finding, "hpf"), (NDCG, "ccd"):
        difference = results.difference(metric, "hybrid", rival)
        if difference is None or results.is_blind(metric):
            return
        details.append(f"{results.label(metric)}, hybrid less {rival}: {difference}.")
        wins += [rival] if results.beats(metric, "hybrid", rival) else []
    finding, ordering = "hpf at finding top-rated items", "ccd at ordering the rated ones"
    texts: dict[tuple[str, ...], str] = {
        ("hpf", "ccd"): f"With one score, hybrid beats {finding}, and {ordering}.",
        ("hpf",): f"hybrid beats {finding}, but has no clear lead on {ordering}.",
        ("ccd",): f"hybrid beats {ordering}, but has no clear lead on {finding}.",
        (): f"hybrid has no clear lead on {finding}, nor on {ordering}.",
    }
    longest = len(results.models["hybrid"].evaluation.precision_by_length)
    lost = lengths_lost(results, "hybrid", "hpf")
    lengths = (
        f"Its precision is below hpf's for lists of {lost}."
        if lost
        else f"Its precision is at least hpf's at every list length from 1 to {longest}."
    )
    tone: Tone = "good" if len(wins) == 2 and not lost else "neutral"
    yield Callout(f"{texts[tuple(wins)]} {lengths}", tone, details)


def cautions(results: Results, stepped_aside: Mapping[str, str]) -> Iterator[Callout]:
    """What a reader must know before trusting the figures."""
    split, forward = results.split, results.study.forward
    if forward and forward.reason:
        text = "The board's own lists, those of `clicklens recommend`, were not judged."
        yield Callout(f"{text} {forward.reason}", "warning")
    if split.cold_users > split.tested_users / 4:
        warm = count(split.tested_users - split.cold_users, "user")
        new = f"{split.cold_users:,} more had no earlier {results.words.rating} to learn from"
        yield Callout(f"These figures rest on {warm}: {new}.", "warning")
    yield from _blind(results)
    yield from _tuning(results)
    for name, reason in stepped_aside.items():
        yield Callout(f"{results.introduce(name)} was left out: {reason}.", "neutral")
    yield from _score_files(results)
    if notes := results.ratings.notes:
        yield Callout(f"Reading the data raised {count(len(notes), 'note')}.", "neutral", notes)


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
        cause = cause if results.split.validation else "Nothing was set aside for tuning"
        text = f"Not tuned, and so perhaps underrated: {listed(names)}."
        yield Callout(text, "warning", [f"{cause}. A model then has its starting settings."])
    if names := [name for name, outcome in outcomes.items() if outcome.state == "cut short"]:
        yield Callout(f"The tuning of {listed(names)} was cut short by {limit}.", "neutral")
    edges = [
        f"{name}.{setting} = {results.models[name].fit.settings[setting]:g}"
        for name, outcome in outcomes.items()
        for setting in outcome.edges
    ]
    if edges:
        text = f"The best value was the highest or lowest that tuning tried: {listed(edges)}."
        yield Callout(text, "neutral", ["A value beyond it may be better. Set one under recsys."])


def _score_files(results: Results) -> Iterator[Callout]:
    for name, model in results.models.items():
        if withheld := model.evaluation.withheld:
            text = (
                f"{name} scores little but the test pairs, which gives them away, so it is not "
                f"judged over {listed(withheld)} {results.words.item}s."
            )
            yield Callout(text, "warning", ["To be judged there, score every candidate."])
        if missing := model.evaluation.unscored_ratings:
            text = f"{name} has no score for {count(missing, f'test {results.words.rating}')}."
            detail = "Missing pairs rank last, and leave its RMSE undefined."
            yield Callout(text, "warning", [detail])
