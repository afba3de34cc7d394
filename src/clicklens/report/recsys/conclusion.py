"""What the results say, in sentences. A model is called better only if its paired test is sure."""

from collections.abc import Iterator, Mapping

from clicklens.recsys.metrics import NDCG, NDCG_AT_10, RMSE, TOP_PRECISION, Metric
from clicklens.report.page import Callout
from clicklens.report.recsys.results import Results
from clicklens.report.wording import count

TOP_RECALL = Metric("recall", "all", "top", 100)
HYBRID_CONTESTS = ((TOP_PRECISION, "hpf"), (NDCG, "ccd"))
_TASKS = {
    TOP_PRECISION: "finding top-rated items in the catalogue",
    NDCG: "ordering the rated items",
    RMSE: "predicting the rating",
}


def conclusion(results: Results, stepped_aside: Mapping[str, str]) -> list[Callout]:
    return [
        *_leaders(results),
        *_families(results),
        *_hybrid(results),
        *_cautions(results, stepped_aside),
    ]


def _leaders(results: Results) -> Iterator[Callout]:
    claims, details = [], []
    for metric, task in _TASKS.items():
        rows = results.on(metric)
        if len(rows) < min(2, len(results.models)):
            continue
        best = next(iter(rows))
        level = [model for model in rows if not results.beats(metric, best, model)]
        doubt = " (too close to tell)" if len(level) > 1 else ""
        claims.append(f"{task}: {_listed(level)}{doubt}.")
        figures = ", ".join(f"{model} {row.value:.4f}" for model, row in list(rows.items())[:3])
        details.append(f"{results.label(metric)}: {figures}.")
    if len(results.models) == 1:
        yield Callout("One model was judged, so there is nothing to compare.", "neutral", details)
    else:
        yield Callout(f"Best at {' At '.join(claims)}", "good", details)


def _families(results: Results) -> Iterator[Callout]:
    """Poisson against Gaussian factorization, on the three comparisons."""
    poisson = [name for name, model in results.models.items() if model.fit.family == "Poisson"]
    if not poisson or "ccd" not in results.models:
        return
    metrics = TOP_PRECISION, TOP_RECALL, Metric("precision", "tested", "top", 100), NDCG
    winners = {metric: _winner(results, metric, poisson) for metric in metrics}
    catalogue = winners[TOP_PRECISION] if winners[TOP_PRECISION] == winners[TOP_RECALL] else None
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
        if all(results.beats(TOP_PRECISION, control, model) for model in [*poisson, "ccd"])
    ]
    if controls and _winner(results, TOP_PRECISION, poisson) == "Poisson factorization":
        yield (
            f"Gaussian models fitted on all cells ({_listed(controls)}) beat the Poisson models "
            "over all items. So ccd seems to lack the unrated cells, and not a Poisson likelihood."
        )


def _hybrid(results: Results) -> Iterator[Callout]:
    wins, details = [], []
    for metric, rival in HYBRID_CONTESTS:
        if (difference := results.difference(metric, "hybrid", rival)) is None:
            return
        details.append(f"{results.label(metric)}, hybrid less {rival}: {difference}.")
        wins += [rival] if results.beats(metric, "hybrid", rival) else []
    short_lists = results.on(NDCG_AT_10)
    ours, theirs = (short_lists[name].value for name in ("hybrid", "hpf"))
    if ours < theirs:
        label = results.label(NDCG_AT_10)
        details.append(f"It does not lead on everything. {label}: {ours:.4f}, hpf {theirs:.4f}.")
    finding, ordering = "hpf at finding top-rated items", "ccd at ordering the rated ones"
    texts: dict[tuple[str, ...], str] = {
        ("hpf", "ccd"): f"With one score, hybrid beats {finding}, and {ordering}.",
        ("hpf",): f"hybrid beats {finding}, but has no clear lead on {ordering}.",
        ("ccd",): f"hybrid beats {ordering}, but has no clear lead on {finding}.",
        (): f"hybrid has no clear lead on {finding}, nor on {ordering}.",
    }
    yield Callout(texts[tuple(wins)], "good" if len(wins) == 2 else "neutral", details)


def _cautions(results: Results, stepped_aside: Mapping[str, str]) -> Iterator[Callout]:
    split = results.split
    if split.cold_users > split.tested_users / 4:
        warm = count(split.tested_users - split.cold_users, "user")
        text = f"These figures rest on {warm}: {split.cold_users:,} more have no training rating."
        yield Callout(text, "warning")
    for name, reason in stepped_aside.items():
        yield Callout(f"{name} stepped aside.", "warning", [f"The reason: {reason}."])
    for name, model in results.models.items():
        if missing := model.evaluation.unscored_ratings:
            text = f"{name} has no score for {count(missing, 'test rating')}."
            yield Callout(
                text, "warning", ["Missing pairs rank last, and leave its RMSE undefined."]
            )
        elif model.fit.pairs is not None and model.fit.pairs < 2 * split.test:
            text = f"{name} scores little but the test pairs, which gives them away."
            yield Callout(text, "warning", ["Its figures over all items mean nothing."])
    if notes := results.ratings.notes:
        yield Callout(f"Reading the ratings raised {count(len(notes), 'note')}.", "neutral", notes)


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
