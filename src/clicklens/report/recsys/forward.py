"""The board's own lists beside the recommenders, on the clicks of the next days."""

from collections.abc import Iterator

from clicklens.recsys.forward import FEW_CLICKS, OURS
from clicklens.recsys.results import Forward
from clicklens.report.page import Callout, PageSection, tone_of
from clicklens.report.tables import Column, Table

_COLUMNS = {
    "NDCG": ("all", "ndcg"),
    "Recall": ("all", "recall"),
    "NDCG, little history": ("little history", "ndcg"),
    "Recall, new jobs": ("new jobs", "recall"),
}


def conclusion(forward: Forward | None) -> Iterator[Callout]:
    if forward is None:
        return
    if forward.reason:
        yield Callout(f"The lists of `{OURS}` were not judged. {forward.reason}", "warning")
        return
    ours, *others = (one for one in forward.figures if one.group == "all")
    best = max(others, key=lambda one: one.ndcg)
    direction = (best.lead_low > 0) - (best.lead_high < 0)
    verb = ("trail", "are within chance of", "beat")[direction + 1]
    yield Callout(
        f"On the clicks from {forward.first_day} on, the lists of `{OURS}` {verb} those of "
        f"{best.model}, the best of the others: NDCG at {forward.length} is {ours.ndcg:.4f} "
        f"against {best.ndcg:.4f} (95% interval of the difference {best.lead_low:+.4f} to "
        f"{best.lead_high:+.4f}).",
        tone_of(direction),
    )


def table(forward: Forward) -> Table:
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
        f"Lists of {forward.length} open jobs",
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
            "all the clicked jobs, closed ones too."
        )
        yield PageSection("Jobs you may like", [method, table(forward)])
