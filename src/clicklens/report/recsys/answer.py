"""Which model to use, for a reader without statistics."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from clicklens.recsys.metrics import RMSE, Metric
from clicklens.recsys.models import MODELS
from clicklens.recsys.recommendation import Recommendation, recommend
from clicklens.report.page import Callout, Tone
from clicklens.report.recsys.results import Results
from clicklens.report.tables import Column, Table
from clicklens.report.wording import count


@dataclass(frozen=True)
class Answer:
    callout: Callout
    table: Table | None = None
    """Every model's figure."""


def answers(results: Results) -> Iterator[Answer]:
    yield _for_lists(results)
    if not results.ratings.is_implicit:
        yield _for_ratings(results)


def _for_lists(results: Results) -> Answer:
    words, length = results.words, results.short
    metric = Metric("ndcg", "listed" if results.split.listed else "all", k=length)
    if not (pick := recommend(results.study, metric)):
        reason = f"no user with an earlier {words.rating} was tested on a list that can differ"
        return Answer(Callout(f"No model can be recommended for lists: {reason}.", "warning"))
    hit_rate = Metric("hit_rate", metric.candidates, "any", length)
    hits = {name: row.value for name, row in results.on(hit_rate).items()}
    hit = f"a hit: one of the {words.item}s that the user went on to {words.rate}"
    text = (
        f"For lists, use {results.introduce(pick.model)}. For {hits[pick.model]:.0%} of users, "
        f"its top {length} held {hit}."
    )
    is_ahead = results.beats(metric, pick.model, "popularity")
    details = [popularity_alone(hits, pick.model, is_ahead, ".0%"), *_how_chosen(results, pick)]
    is_luck = "random" in (pick.model, *pick.tied)
    if is_luck:
        details.append("No model clearly beats a random order, so this choice is little help.")
    if results.split.listed:
        details.append(f"Each list was chosen from the candidates, not from all {words.item}s.")
    if pick.model in MODELS:
        details.append(f'In Python: load_recommender(workspace, model="{pick.model}")')
    note = (
        f"The verdict rests on the list score (NDCG at {length}), from 0 to 100. It is higher for "
        "more hits, and for hits nearer the top. A model is as good if its gap may be chance."
    )
    figures = {name: [hits[name], 100 * row.value] for name, row in results.on(metric).items()}
    columns = Column("Users with a hit", ".0%"), Column("List score", ".1f")
    table = Table(f"For lists of {length}", *_ranking(results, pick, figures, *columns), note)
    tone: Tone = "warning" if is_luck else "good" if is_ahead else "neutral"
    return Answer(Callout(text, tone, details), table)


def _for_ratings(results: Results) -> Answer:
    pick, rows = recommend(results.study, RMSE), results.on(RMSE)
    guess = results.study.error_of_average
    if not pick or not guess or rows[pick.model].value >= guess:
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
    best, ratings = rows[pick.model], results.ratings
    text = (
        f"For predicting ratings, use {results.introduce(pick.model)}. It is typically off by "
        f"{best.value:.2f}, on a scale of {ratings.lowest:g} to {ratings.highest:g}."
    )
    is_ahead = best.high < guess
    baseline = f"Always guessing the average rating would be off by {guess:.2f}."
    baseline += "" if is_ahead else " The difference may be chance."
    details = [baseline, *_how_chosen(results, pick)]
    note = "The typical error is the root mean squared error (RMSE)."
    if any(row.value > guess for row in rows.values()):
        note += " A model that is built for lists can do worse here than guessing the average."
    figures = {name: [row.value] for name, row in rows.items()}
    column = Column("Typical error", ".2f")
    table = Table("For predicting ratings", *_ranking(results, pick, figures, column), note)
    return Answer(Callout(text, "good" if is_ahead else "neutral", details), table)


def popularity_alone(shares: Mapping[str, float], model: str, is_ahead: bool, form: str) -> str:
    if model == "popularity":
        return "No model that makes personal lists did clearly better."
    if "popularity" not in shares:
        return "To see what one list for everybody would get, add popularity to --models."
    share = format(shares["popularity"], form)
    text = f"Popularity alone, the same list for everybody, would get {share}."
    return text if is_ahead else f"{text} The recommended model is not clearly better than that."


def _how_chosen(results: Results, pick: Recommendation) -> Iterator[str]:
    if len(results.models) == 1:
        yield "It was the only model in this run."
    elif pick.tied:
        rule = (
            f"This one did best on separate {results.words.rating}s, which were set aside for "
            "tuning the models."
            if pick.is_by_validation
            else "This one scored highest in the test, so its figure may be a little flattering."
        )
        others = count(len(pick.tied), "other model")
        yield f"It is a close call: {others} did as well, within chance. {rule}"


def _ranking(
    results: Results, pick: Recommendation, figures: Mapping[str, list[float]], *columns: Column
) -> tuple[list[Column], list[list[object]]]:
    verdicts = {pick.model: "use this"} | dict.fromkeys(pick.tied, "as good")
    rows: list[list[object]] = [
        [f"{name}: {results.explain(name)}", *figures[name], verdicts.get(name, "worse")]
        for name in dict.fromkeys([*verdicts, *figures])
    ]
    return [Column("Model"), *columns, Column("Verdict")], rows
