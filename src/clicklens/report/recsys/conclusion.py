"""What the results say, in sentences. A model is called better only if its paired test is sure."""

from collections.abc import Iterator, Mapping

from clicklens.recsys.metrics import NDCG, RMSE, Metric
from clicklens.report.page import Callout, Tone
from clicklens.report.recsys.cautions import cautions
from clicklens.report.recsys.lengths import lengths_lost
from clicklens.report.recsys.results import Results
from clicklens.report.wording import listed


def conclusion(results: Results, stepped_aside: Mapping[str, str]) -> list[Callout]:
    return [
        *_leaders(results),
        *_families(results),
        *_hybrid(results),
        *cautions(results, stepped_aside),
    ]


def _tasks(results: Results) -> dict[Metric, str]:
    """The contests that these ratings can decide."""
    wanted = "items" if results.ratings.is_implicit else "top-rated items"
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
        yield Callout(f"Best at {' At '.join(claims)}", "good", details)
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
