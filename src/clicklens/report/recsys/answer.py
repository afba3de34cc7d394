"""Which model to use, for a reader without statistics."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from clicklens.recsys.metrics import RMSE, Metric
from clicklens.recsys.models import MODELS
from clicklens.report.page import Callout, Tone
from clicklens.report.recsys.results import Results
from clicklens.report.tables import Column, Table
from clicklens.report.wording import listed


@dataclass(frozen=True)
class Answer:
    callout: Callout
    table: Table | None = None
    """Every model's figure."""


def _leaders(results: Results, metric: Metric) -> list[str]:
    """The best model, then those that it does not clearly beat. `random` wins no tie."""
    names = [] if results.is_blind(metric) else list(results.on(metric))
    tied = [name for name in names if not results.beats(metric, names[0], name)]
    return sorted(tied, key=lambda name: name == "random")


def answers(results: Results) -> Iterator[Answer]:
    yield _for_lists(results)
    if not results.ratings.is_implicit:
        yield _for_ratings(results)


def _for_lists(results: Results) -> Answer:
    words, length = results.words, results.short
    metric = Metric("ndcg", "listed" if results.split.listed else "all", k=length)
    if not (leaders := _leaders(results, metric)):
        reason = f"no user with an earlier {words.rating} was tested on a list that can differ"
        return Answer(Callout(f"No model can be recommended for lists: {reason}.", "warning"))
    best = leaders[0]
    hit_rate = Metric("hit_rate", metric.candidates, "any", length)
    hits = {name: row.value for name, row in results.on(hit_rate).items()}
    hit = f"a hit: one of the {words.item}s that the user went on to {words.rate}"
    text = (
        f"For lists, use {results.introduce(best)}. For {hits[best]:.0%} of users, "
        f"its top {length} held {hit}."
    )
    is_ahead = results.beats(metric, best, "popularity")
    details = [
        *_ties(results, leaders),
        popularity_alone(hits, best, is_ahead, ".0%"),
        *_favourites(results, best),
    ]
    is_luck = "random" in leaders
    if is_luck:
        details.append("No model clearly beats a random order, so this choice is little help.")
    if results.split.listed:
        details.append(f"Each list was chosen from the candidates, not from all {words.item}s.")
    if best in MODELS:
        details.append(f'In Python: load_recommender(workspace, model="{best}")')
    note = (
        "The verdict rests on the list score, from 0 to 100. It is higher for more hits, and for "
        "hits nearer the top, so a model can reach as many users and still be worse. A model is "
        "as good if its gap to the first may be chance."
    )
    figures = {name: [100 * row.value, hits[name]] for name, row in results.on(metric).items()}
    columns = Column("List score", ".1f"), Column("Users with a hit", ".0%")
    table = Table(f"For lists of {length}", *_ranking(results, leaders, figures, *columns), note)
    tone: Tone = "warning" if is_luck else "good" if is_ahead else "neutral"
    return Answer(Callout(text, tone, details), table)


def _for_ratings(results: Results) -> Answer:
    leaders, rows = _leaders(results, RMSE), results.on(RMSE)
    guess = results.study.error_of_average
    if not leaders or not guess or rows[leaders[0]].value >= guess:
        if not results.study.results or results.is_blind(RMSE):
            reason = "these ratings cannot tell the models apart"
        elif rows:
            reason = "none in this run does better than always guessing the average rating"
        else:
            reason = "none in this run predicts them"
        has_run = {"bmf", "ccd"} & {*results.models}
        remedy = [] if has_run else ["Two models are built for that: add bmf or ccd to --models."]
        text = f"For predicting ratings, no model can be recommended: {reason}."
        return Answer(Callout(text, "neutral", remedy))
    best, ratings = rows[leaders[0]], results.ratings
    text = (
        f"For predicting ratings, use {results.introduce(leaders[0])}. It is typically off by "
        f"{best.value:.2f}, on a scale of {ratings.lowest:g} to {ratings.highest:g}."
    )
    is_ahead = best.high < guess
    baseline = f"Always guessing the average rating would be off by {guess:.2f}."
    baseline += "" if is_ahead else " The difference may be chance."
    details = [*_ties(results, leaders), baseline]
    note = "The typical error is the root mean squared error (RMSE)."
    if any(row.value > guess for row in rows.values()):
        note += " A model that is built for lists can do worse here than guessing the average."
    figures = {name: [row.value] for name, row in rows.items()}
    column = Column("Typical error", ".2f")
    table = Table("For predicting ratings", *_ranking(results, leaders, figures, column), note)
    return Answer(Callout(text, "good" if is_ahead else "neutral", details), table)


def popularity_alone(shares: Mapping[str, float], model: str, is_ahead: bool, form: str) -> str:
    if model == "popularity":
        return "No model that makes personal lists did clearly better."
    if "popularity" not in shares:
        return "To see what one list for everybody would get, add popularity to --models."
    share = format(shares["popularity"], form)
    text = f"Popularity alone, the same list for everybody, would get {share}."
    return text if is_ahead else f"{text} The recommended model is not clearly better than that."


def _ties(results: Results, leaders: Sequence[str]) -> Iterator[str]:
    if len(results.models) == 1:
        yield "It was the only model in this run."
    elif len(leaders) > 1:
        yield (
            f"{len(leaders)} models tie, and any of them will do: {listed(leaders)}. The gaps "
            "between them may be chance, so the top score may be a little lucky."
        )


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
    results: Results, leaders: Sequence[str], figures: Mapping[str, list[float]], *columns: Column
) -> tuple[list[Column], list[list[object]]]:
    verdicts = dict.fromkeys(leaders, "as good") | {leaders[0]: "use this"}
    rows: list[list[object]] = [
        [f"{name}: {results.explain(name)}", *figures[name], verdicts.get(name, "worse")]
        for name in dict.fromkeys([*verdicts, *figures])
    ]
    return [Column("Model"), *columns, Column("Verdict")], rows
