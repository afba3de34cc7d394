"""Which model to use, for a reader without statistics.

The validation ratings choose the model. The test ratings only say how good it is.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from clicklens.recsys.metrics import RMSE, Metric
from clicklens.recsys.models import MODELS
from clicklens.report.page import Callout, Tone
from clicklens.report.recsys.results import Results
from clicklens.report.tables import Column, Table
from clicklens.report.wording import listed

_NOT_VALIDATED = "the choice is made on validation ratings, and no model here was judged on any"


@dataclass(frozen=True)
class Answer:
    callout: Callout
    table: Table | None = None
    """Every model's figure."""


def _verdicts(results: Results, metric: Metric, best: str) -> dict[str, str]:
    """How each model compares with the chosen one on the test ratings."""
    return {best: "use this"} | {
        name: ("worse", "as good", "better")[
            1 + results.beats(metric, name, best) - results.beats(metric, best, name)
        ]
        for name in results.on(metric)
        if name != best
    }


def answers(results: Results) -> Iterator[Answer]:
    yield _for_lists(results)
    if not results.ratings.is_implicit:
        yield _for_ratings(results)


def _for_lists(results: Results) -> Answer:
    words, length = results.words, results.short
    metric = Metric("ndcg", "listed" if results.split.listed else "all", k=length)
    rows, best = results.on(metric), results.chosen()
    if results.is_blind(metric) or not rows or best not in rows:
        reason = f"no user with an earlier {words.rating} was tested on a list that can differ"
        reason = reason if best else _NOT_VALIDATED
        return Answer(Callout(f"No model can be recommended for lists: {reason}.", "warning"))
    verdicts = _verdicts(results, metric, best)
    hit_rate = Metric("hit_rate", metric.candidates, "any", length)
    hits = {name: row.value for name, row in results.on(hit_rate).items()}
    hit = f"a hit: one of the {words.item}s that the user went on to {words.rate}"
    text = (
        f"For lists, use {results.introduce(best)}. For {hits[best]:.0%} of users, "
        f"its top {length} held {hit}."
    )
    is_ahead = results.beats(metric, best, "popularity")
    details = [
        *_rivals(results, verdicts),
        popularity_alone(hits, best, is_ahead, ".0%"),
        *_favourites(results, best),
    ]
    is_luck = verdicts.get("random", "worse") != "worse"
    if is_luck:
        details.append("It does not clearly beat a random order, so this choice is little help.")
    if results.split.listed:
        details.append(f"Each list was chosen from the candidates, not from all {words.item}s.")
    if best in MODELS:
        details.append(f'In Python: load_recommender(workspace, model="{best}")')
    note = (
        "The verdict rests on the list score, from 0 to 100. It is higher for more hits, and for "
        "hits nearer the top, so a model can reach as many users and still be worse. A model is "
        "as good if its gap to the chosen one may be chance."
    )
    figures = {name: [100 * row.value, hits[name]] for name, row in rows.items()}
    columns = Column("List score", ".1f"), Column("Users with a hit", ".0%")
    table = Table(f"For lists of {length}", *_ranking(results, verdicts, figures, *columns), note)
    tone: Tone = "warning" if is_luck else "good" if is_ahead else "neutral"
    return Answer(Callout(text, tone, details), table)


def _for_ratings(results: Results) -> Answer:
    chosen, rows = results.chosen(for_ratings=True), results.on(RMSE)
    guess = results.study.error_of_average
    if results.is_blind(RMSE) or chosen not in rows or not guess or rows[chosen].value >= guess:
        if not results.study.results or results.is_blind(RMSE):
            reason = "these ratings cannot tell the models apart"
        elif chosen in rows:
            reason = "the best in this run does no better than always guessing the average rating"
        elif rows:
            reason = _NOT_VALIDATED
        else:
            reason = "none in this run predicts them"
        has_run = {"bmf", "ccd"} & {*results.models}
        remedy = [] if has_run else ["Two models are built for that: add bmf or ccd to --models."]
        text = f"For predicting ratings, no model can be recommended: {reason}."
        return Answer(Callout(text, "neutral", remedy))
    best, ratings, verdicts = rows[chosen], results.ratings, _verdicts(results, RMSE, chosen)
    text = (
        f"For predicting ratings, use {results.introduce(chosen)}. It is typically off by "
        f"{best.value:.2f}, on a scale of {ratings.lowest:g} to {ratings.highest:g}."
    )
    is_ahead = best.high < guess
    baseline = f"Always guessing the average rating would be off by {guess:.2f}."
    baseline += "" if is_ahead else " The difference may be chance."
    details = [*_rivals(results, verdicts), baseline]
    note = "The typical error is the root mean squared error (RMSE)."
    if any(row.value > guess for row in rows.values()):
        note += " A model that is built for lists can do worse here than guessing the average."
    figures = {name: [row.value] for name, row in rows.items()}
    column = Column("Typical error", ".2f")
    table = Table("For predicting ratings", *_ranking(results, verdicts, figures, column), note)
    return Answer(Callout(text, "good" if is_ahead else "neutral", details), table)


def popularity_alone(shares: Mapping[str, float], model: str, is_ahead: bool, form: str) -> str:
    if model == "popularity":
        return "It is one list for everybody, and not a personal one."
    if "popularity" not in shares:
        return "To see what one list for everybody would get, add popularity to --models."
    share = format(shares["popularity"], form)
    text = f"Popularity alone, the same list for everybody, would get {share}."
    return text if is_ahead else f"{text} The recommended model is not clearly better than that."


def _rivals(results: Results, verdicts: Mapping[str, str]) -> Iterator[str]:
    if len(results.models) == 1:
        yield "It was the only model in this run."
        return
    yield "It did best on the validation ratings. The figures here are from the test ratings."
    if tied := [name for name in verdicts if verdicts[name] == "as good"]:
        yield f"As good on the test, within chance: {listed(tied)}."
    if better := [name for name in verdicts if verdicts[name] == "better"]:
        yield f"Clearly better on the test: {listed(better)}."
    if own := [name for name in verdicts if name not in MODELS]:
        yield f"Not in the choice, having learned from the validation ratings: {listed(own)}."


def _favourites(results: Results, best: str) -> Iterator[str]:
    """A hit can have any rating, and another model may be better at finding the high ones."""
    if results.ratings.is_implicit:
        return
    metric = Metric("recall", "all", "top", results.long)
    text, found = "A hit may be an item that the user rated low.", results.on(metric)
    if rival := next((name for name in found if results.beats(metric, name, best)), None):
        text += (
            f" Long lists are another matter. At getting a user's favourites "
            f"({results.relevance('top')}) into a list of {results.long}, {rival} is better: "
            f"it finds {found[rival].value:.0%} of them, "
            f"and {best} finds {found[best].value:.0%}."
        )
    yield text


def _ranking(
    results: Results,
    verdicts: Mapping[str, str],
    figures: Mapping[str, list[float]],
    *columns: Column,
) -> tuple[list[Column], list[list[object]]]:
    rows: list[list[object]] = [
        [f"{name}: {results.explain(name)}", *figures[name], verdict]
        for name, verdict in verdicts.items()
    ]
    return [Column("Model"), *columns, Column("Verdict")], rows
