"""The board's own lists beside the recommenders, on the clicks of the next days."""

from collections.abc import Iterator

from scipy.special import ndtri

from clicklens.recsys.forward import FEW_CLICKS, OURS
from clicklens.recsys.results import LEVEL, Forward, ForwardFigure
from clicklens.report.page import Callout, PageSection
from clicklens.report.recsys.answer import Answer, popularity_alone
from clicklens.report.recsys.results import Results
from clicklens.report.tables import Column, Table
from clicklens.report.wording import count, listed

_OUR_LISTS = "the board's own lists, which `clicklens recommend` already makes"
_COLUMNS = {
    "NDCG": ("all", "ndcg"),
    "Recall": ("all", "recall"),
    "NDCG, little history": ("little history", "ndcg"),
    "Recall, new jobs": ("new jobs", "recall"),
}


def answer(results: Results, forward: Forward) -> Answer:
    """The board's own lists stay, unless the best model on validation clearly beats them."""
    figures = [one for one in forward.figures if one.group == "all"]
    figures.sort(key=lambda one: -one.ndcg)
    found = {one.model: one.recall for one in figures}
    scores = {one.model: one.ndcg for one in figures}
    ranges = {one.model: _our_lead(one, len(figures) - 1) for one in figures}
    leads = {name: (low > 0) - (high < 0) for name, (low, high) in ranges.items() if name != OURS}
    better = [name for name, lead in leads.items() if lead < 0]
    best, name = OURS, _OUR_LISTS
    if (challenger := results.chosen()) in better:
        best, name = challenger, results.introduce(challenger)
        details = [
            f"It did best on the validation clicks, and on the test days it clearly beats "
            f"{_OUR_LISTS}. They held {found[OURS]:.1%}."
        ]
    elif better:
        details = [
            f"Clearly better on the test days, but not chosen on validation: {listed(better)}."
        ]
    elif tied := sum(lead == 0 for lead in leads.values()):
        details = [
            f"It is a close call: {count(tied, 'other model')} did as well, within chance. The "
            "board's own lists win the tie, as they can also suggest jobs that nobody has clicked."
        ]
    else:
        details = ["They clearly beat every other model in this run."]
    is_ahead = "popularity" in ranges and ranges[best][1] < ranges["popularity"][0]
    text = (
        f"For lists of jobs, use {name}. A user's top {forward.length} held {found[best]:.1%} of "
        "the jobs that they went on to click."
    )
    details.insert(0, popularity_alone(found, best, is_ahead, ".1%"))
    verdicts = {name: ("better", "as good", "worse")[lead + 1] for name, lead in leads.items()}
    verdicts |= {OURS: "the yardstick"} | {best: "use this"}
    rows = [
        [
            f"{name}: {results.explain(name) if name in leads else _OUR_LISTS}",
            found[name],
            100 * scores[name],
            verdicts[name],
        ]
        for name in dict.fromkeys([best, *found])
    ]
    table = Table(
        f"For lists of {forward.length} open jobs",
        [
            Column("Model"),
            Column("Clicks found", ".1%"),
            Column("List score", ".1f"),
            Column("Verdict"),
        ],
        rows,
        "The verdict compares each model with the board's own lists, by the list score, "
        "from 0 to 100. It is higher for more clicked jobs, and for those nearer the top.",
    )
    return Answer(Callout(text, "good" if is_ahead else "neutral", details), table)


def _our_lead(rival: ForwardFigure, rivals: int) -> tuple[float, float]:
    """The interval, widened for the number of rivals (Bonferroni) so that none wins by luck."""
    lead, margin = (rival.lead_high + rival.lead_low) / 2, (rival.lead_high - rival.lead_low) / 2
    margin *= float(ndtri((1 - LEVEL) / 2 / rivals) / ndtri((1 - LEVEL) / 2))
    return lead - margin, lead + margin


def _by_group(forward: Forward) -> Table:
    figures = {(one.model, one.group): one for one in forward.figures}
    users = {one.group: one.users for one in forward.figures}
    rows = [
        [
            model,
            *(
                getattr(figures.get((model, group)), name, None)
                for group, name in _COLUMNS.values()
            ),
        ]
        for model in dict.fromkeys(one.model for one in forward.figures)
    ]
    return Table(
        "Open jobs, by group",
        [Column("Model"), *(Column(name, ".4f") for name in _COLUMNS)],
        rows,
        f"Means over {users['all']:,} users. {users.get('little history', 0):,} had little "
        f"history: they had clicked fewer than {FEW_CLICKS} jobs. {users.get('new jobs', 0):,} "
        "clicked a new job, which is one that nobody had clicked before.",
    )


def sections(forward: Forward | None) -> Iterator[PageSection]:
    if forward and forward.figures:
        method = (
            f"Every model learned from the days before {forward.first_day}, and chose among the "
            f"{forward.open_jobs:,} jobs that were open then or posted on that day. A hit is a "
            "later click on a job that the user had not clicked before. The other sections rank "
            "all the clicked jobs, closed ones too. The list score above is 100 times the NDCG."
        )
        yield PageSection("Over open jobs", [method, _by_group(forward)])
