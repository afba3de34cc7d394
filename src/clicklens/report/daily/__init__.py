"""The daily report: what makes ads get clicked and how far to trust it, then the statistics."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from clicklens.ctr.ad.model.summary import ModelSummary
from clicklens.ctr.ad.validation.results import CrossValidation
from clicklens.ctr.data.funnel import Funnel
from clicklens.ctr.data.window import Window
from clicklens.ctr.monitoring.measure import DatedMeasure
from clicklens.ctr.search.training.results import SearchSummary
from clicklens.evidence.headline import Headline, NightLift
from clicklens.lifecycle.days.staleness import spans
from clicklens.lifecycle.state.nights import Night
from clicklens.lifecycle.stored import has_search_model, load_ad_model
from clicklens.report.charts import Plot, Series
from clicklens.report.daily.data import Intake, data_section
from clicklens.report.daily.findings import Findings, findings_sections
from clicklens.report.daily.validation import ads_section, searches_section
from clicklens.report.daily.verdict import that_night, trust
from clicklens.report.learned import sparse_in_words
from clicklens.report.lift import lift_callout
from clicklens.report.page import Block, Callout, Page, PageSection
from clicklens.report.tables import Column, Table
from clicklens.report.trends import model_trends
from clicklens.report.wording import count
from clicklens.store.artifacts import Artifact

_CURVE_SOURCES = {
    "logs": "Estimated from ads that were shown at more than one position.",
    "settings": "Taken from the setting position.curve.",
}


def daily_page(
    night: Night,
    artifacts: Mapping[str, Artifact],
    intake: Intake,
    history: Sequence[DatedMeasure],
    earlier_models: Sequence[str],
    window: Window,
    workspace: Path,
) -> Page:
    """`artifacts` are by role. On a night without training, `model` is the live one."""
    filtered, model = artifacts["filtered"], artifacts.get("model")
    funnel, headline = Funnel.read(filtered), NightLift.read(artifacts["monitoring"]).headline()
    cv = CrossValidation.read(artifacts["cv"]) if "cv" in artifacts else None
    verdict = [*that_night(night, cv, intake.newly_rejected, earlier_models)]
    sections: list[PageSection] = []
    statistics: list[PageSection] = []
    if model:
        summary, ad_model = ModelSummary.read(model), load_ad_model(model)
        search = SearchSummary.read(model) if has_search_model(model) else None
        findings = Findings.of(ad_model, search, window)
        verdict[:0] = [findings.callout(), *([trust(model.version, cv, search)] if cv else [])]
        verdict += (Callout(text) for text in sparse_in_words(night, model, funnel))
        verdict += (Callout(text, "warning") for text in summary.warnings)
        sections += findings_sections(findings, ad_model, search)
        sections += _position_section(summary, funnel)
        statistics += [ads_section(cv, funnel.jobs_kept)] if cv and night.model else []
        statistics += [searches_section(search)] if search and night.model else []
    if headline or (night.live and not any(one.metric.endswith("lift") for one in history)):
        sections.append(_lift_section(headline, night))
    if night.decision and night.decision.grounds:
        checks = [sentence for sentence, _ in night.decision.grounds.checks()]
        checked = Callout(f"The checks of model {night.model}", details=checks)
        statistics.append(PageSection("Statistics: the checks before going live", [checked], True))
    sections += [
        *statistics,
        *_monitoring_section(history),
        data_section(funnel, filtered.manifest["settings"], intake),
        PageSection("Features and versions", [*_features(model), _versions(artifacts)], True),
    ]
    title = f"The report of {night.day.day} {night.day:%B %Y}"
    return Page(title, _subtitle(night, funnel, intake), verdict, [], sections, workspace)


def _subtitle(night: Night, funnel: Funnel, intake: Intake) -> str:
    left_out = f" Left out of training: {spans(night.excluded)}." if night.excluded else ""
    return (
        f"From {count(len(intake.days), 'day')} of logs, with {count(funnel.views, 'view')} of "
        f"ads and {count(funnel.clicks, 'click')}.{left_out} This report is a record of its day, "
        "and is never updated. The front page has the newest figures and alerts."
    )


def _lift_section(headline: Headline | None, night: Night) -> PageSection:
    won = lift_callout(headline, night.day)
    if headline and headline.kind:
        new = " They do not include the model that this run trained." if night.model else ""
        about = f"These figures are about {headline.about}.{new}"
        won = replace(won, details=[*won.details, about, "The front page has the newest figures."])
    return PageSection("What had been won by this day", [won])


def _position_section(summary: ModelSummary, funnel: Funnel) -> Iterator[PageSection]:
    if (source := _CURVE_SOURCES.get(summary.position.source)) and funnel.views:
        rates = (
            f"Over all positions, {funnel.clicks / funnel.views:.1%} of the views were clicked. "
            f"At the top position, the average ad would get {summary.overall_rate:.1%}, because "
            "people often do not look further down. An ad's published score, named ctr for "
            "click-through rate, is always its rate at the top, so that ads can be compared fairly."
        )
        seen = summary.position.seen
        curve = Series("", range(1, len(seen) + 1), seen, style="bars")
        axes = "position on the page", "chance of being seen"
        chart = Plot("Position curve", [curve], *axes, source, is_y_percent=True)
        yield PageSection("What the position is worth", [rates, *[chart] * (len(seen) > 1)])


def _monitoring_section(history: Sequence[DatedMeasure]) -> Iterator[PageSection]:
    if charts := model_trends(history):
        introduction = (
            "Each day's logs test the model that was live before that day. These are other models "
            "and other days than in the tests above, so the figures differ from those."
        )
        yield PageSection("Statistics: earlier models, day by day", [introduction, *charts], True)


def _features(model: Artifact | None) -> Iterator[Block]:
    if model is None:
        return
    summary = ModelSummary.read(model)
    yield from summary.notes
    if summary.position.source == "off":
        yield "Position correction is switched off, so every view counts as seen."
    if rows := [[group.name, group.features, group.nonzero_weights] for group in summary.groups]:
        columns = [Column("Group"), Column("Features", ","), Column("In use", ",")]
        yield Table("Feature groups", columns, rows)


def _versions(artifacts: Mapping[str, Artifact]) -> Table:
    rows = [
        [role, artifact.version, artifact.manifest["created_at"][:16].replace("T", " ")]
        for role, artifact in artifacts.items()
    ]
    columns = [Column(name) for name in ("Artifact", "Version", "Written (UTC)")]
    example = artifacts.get("model", artifacts["filtered"]).version
    note = f"For the inputs and settings of one, run `clicklens artifacts show {example}`."
    return Table("What this report came from", columns, rows, note)
