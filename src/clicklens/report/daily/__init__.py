"""The daily report: the verdict first, then the evidence for it."""

from collections.abc import Iterator

import pyarrow.parquet as pq

from clicklens.ctr.ad.model.summary import ModelSummary
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.search.training.results import SearchSummary
from clicklens.lifecycle.stored import has_search_model, load_ad_model
from clicklens.report.daily.data import data_section
from clicklens.report.daily.effects import effects_section
from clicklens.report.daily.inputs import DailyInputs
from clicklens.report.daily.model import model_section
from clicklens.report.daily.monitoring import monitoring_section
from clicklens.report.daily.search import search_section
from clicklens.report.daily.validation import validation_section
from clicklens.report.daily.verdict import facts, verdict
from clicklens.report.lift import lift_callouts, lift_facts
from clicklens.report.page import Callout, Page, PageSection
from clicklens.report.tables import Column, Table
from clicklens.report.wording import count


def daily_page(inputs: DailyInputs, jobs: Jobs | None) -> Page:
    """`jobs` are the window's, on which the effects of words are measured."""
    night, intake = inputs.night, inputs.intake
    funnel, cv = inputs.funnel, inputs.cv
    rules = inputs.artifacts["filtered"].manifest["settings"]
    return Page(
        title=f"Click-through rates, {night.day.day} {night.day:%B %Y}",
        subtitle=_window(inputs),
        verdict=[
            *verdict(night, cv, intake, inputs.earlier_models),
            *_warnings(inputs),
            *lift_callouts(inputs.headline),
        ],
        facts=[*lift_facts(inputs.headline), *facts(night, cv, funnel, intake)],
        sections=[
            data_section(funnel, rules, intake),
            *_trained_sections(inputs, jobs),
            monitoring_section(inputs.history, night.day, inputs.headline),
            PageSection("Versions", [_versions(inputs)]),
        ],
    )


def _window(inputs: DailyInputs) -> str:
    days, excluded = inputs.intake.days, inputs.night.excluded
    since = f", from {days[0]} on" if len(days) > 1 else ""
    left_out = f" Left out of training: {', '.join(map(str, excluded))}." if excluded else ""
    return f"The window holds {count(len(days), 'day')} of logs{since}.{left_out}"


def _warnings(inputs: DailyInputs) -> list[Callout]:
    model = inputs.artifacts.get("model")
    return [Callout(text, "warning") for text in ModelSummary.read(model).warnings] if model else []


def _trained_sections(inputs: DailyInputs, jobs: Jobs | None) -> Iterator[PageSection]:
    if (cv := inputs.cv) is None or "model" not in inputs.artifacts:
        return
    summary = ModelSummary.read(inputs.artifacts["model"])
    if inputs.night.model:
        yield validation_section(cv, inputs.funnel.jobs_kept)
    else:
        earlier = f"Nothing was trained. What follows describes the live model, of {summary.day}."
        yield PageSection("Validation", [earlier])
    if jobs is not None:
        selection = pq.read_table(inputs.artifacts["cv"].file("selection.parquet")).to_pydict()
        selected = dict(zip(selection["feature"], selection["selected"], strict=True))
        yield effects_section(load_ad_model(inputs.artifacts["model"]), jobs, selected)
    yield model_section(summary)
    if has_search_model(inputs.artifacts["model"]):
        yield search_section(SearchSummary.read(inputs.artifacts["model"]))


def _versions(inputs: DailyInputs) -> Table:
    rows = []
    for role, artifact in inputs.artifacts.items():
        manifest = artifact.manifest
        written = manifest["created_at"][:16].replace("T", " ")
        rows.append(
            [role, artifact.version, written, manifest["package_version"], manifest["seed"]]
        )
    names = ("Artifact", "Version", "Written (UTC)", "By clicklens", "Seed")
    note = "For an artifact's inputs, settings and checksums: clicklens artifacts show VERSION"
    return Table("What this report came from", [Column(name) for name in names], rows, note)
