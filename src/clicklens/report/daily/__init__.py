"""The daily report: the verdict first, then the evidence for it."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date

import pyarrow.parquet as pq

from clicklens.ctr.ad.model.summary import ModelSummary
from clicklens.ctr.ad.validation.results import CrossValidation
from clicklens.ctr.data.funnel import Funnel
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.monitoring.measure import DatedMeasure
from clicklens.ctr.search.training.results import SearchSummary
from clicklens.evidence.headline import NightLift
from clicklens.lifecycle.state.nights import Night
from clicklens.lifecycle.stored import has_search_model, load_ad_model
from clicklens.report.daily.data import Intake, data_section
from clicklens.report.daily.effects import effects_section
from clicklens.report.daily.model import model_section
from clicklens.report.daily.monitoring import monitoring_section
from clicklens.report.daily.search import search_section
from clicklens.report.daily.validation import validation_section
from clicklens.report.daily.verdict import facts, verdict
from clicklens.report.learned import sparse_in_words
from clicklens.report.lift import lift_callouts, lift_facts
from clicklens.report.page import Callout, Page, PageSection
from clicklens.report.tables import Column, Table
from clicklens.report.wording import count
from clicklens.store.artifacts import Artifact


def daily_page(
    night: Night,
    artifacts: Mapping[str, Artifact],
    intake: Intake,
    history: Sequence[DatedMeasure],
    earlier_models: Sequence[str],
    jobs: Jobs,
) -> Page:
    """`artifacts` are by role, and `jobs` are the window's, on which effects are measured."""
    filtered, model = artifacts["filtered"], artifacts.get("model")
    funnel, headline = Funnel.read(filtered), NightLift.read(artifacts["monitoring"]).headline()
    cv = CrossValidation.read(artifacts["cv"]) if "cv" in artifacts else None
    warnings = ModelSummary.read(model).warnings if model else []
    return Page(
        title=f"Click-through rates, {night.day.day} {night.day:%B %Y}",
        subtitle=_window(intake.days, night.excluded),
        verdict=[
            *verdict(night, cv, intake, earlier_models),
            *(Callout(text, "neutral") for text in sparse_in_words(night, model, funnel)),
            *(Callout(text, "warning") for text in warnings),
            *lift_callouts(headline),
        ],
        facts=[*lift_facts(headline), *facts(night, cv, funnel, intake)],
        sections=[
            data_section(funnel, filtered.manifest["settings"], intake),
            *(_model_sections(night, artifacts, cv, funnel, jobs) if cv else ()),
            monitoring_section(history, night.day, headline),
            PageSection("Versions", [_versions(artifacts)]),
        ],
    )


def _window(days: Sequence[date], excluded: Sequence[date]) -> str:
    since = f", from {days[0]} on" if len(days) > 1 else ""
    left_out = f" Left out of training: {', '.join(map(str, excluded))}." if excluded else ""
    return f"The window holds {count(len(days), 'day')} of logs{since}.{left_out}"


def _model_sections(
    night: Night, artifacts: Mapping[str, Artifact], cv: CrossValidation, funnel: Funnel, jobs: Jobs
) -> Iterator[PageSection]:
    model = artifacts["model"]
    summary = ModelSummary.read(model)
    if night.model:
        yield validation_section(cv, funnel.jobs_kept)
    else:
        earlier = f"Nothing was trained. What follows describes the live model, of {summary.day}."
        yield PageSection("Validation", [earlier])
    selection = pq.read_table(artifacts["cv"].file("selection.parquet")).to_pydict()
    selected = dict(zip(selection["feature"], selection["selected"], strict=True))
    yield effects_section(load_ad_model(model), jobs, selected)
    yield model_section(summary)
    if has_search_model(model):
        yield search_section(SearchSummary.read(model))


def _versions(artifacts: Mapping[str, Artifact]) -> Table:
    rows = []
    for role, artifact in artifacts.items():
        manifest = artifact.manifest
        written = manifest["created_at"][:16].replace("T", " ")
        rows.append(
            [role, artifact.version, written, manifest["package_version"], manifest["seed"]]
        )
    names = ("Artifact", "Version", "Written (UTC)", "By clicklens", "Seed")
    note = "For an artifact's inputs, settings and checksums: clicklens artifacts show VERSION"
    return Table("What this report came from", [Column(name) for name in names], rows, note)
