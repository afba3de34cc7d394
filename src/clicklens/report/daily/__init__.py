"""The daily report: the verdict first, then the evidence for it."""

from collections.abc import Iterator

import pyarrow.parquet as pq

from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.model.ad_model import CtrModel
from clicklens.report.daily.data import data_section
from clicklens.report.daily.effects import effects_section
from clicklens.report.daily.evidence import Evidence
from clicklens.report.daily.model import model_section
from clicklens.report.daily.monitoring import monitoring_section
from clicklens.report.daily.validation import validation_section
from clicklens.report.daily.verdict import facts, verdict
from clicklens.report.page import Page, Section
from clicklens.report.tables import Column, Table
from clicklens.report.wording import count


def daily_page(evidence: Evidence, jobs: Jobs | None) -> Page:
    """`jobs` are the window's, on which the effects of words are measured."""
    night, intake = evidence.night, evidence.intake
    funnel, cv = evidence.read("filtered", "funnel.json"), evidence.read("cv", "cv.json")
    rules = evidence.artifacts["filtered"].manifest["settings"]
    return Page(
        title=f"Click-through rates, {night.day.day} {night.day:%B %Y}",
        subtitle=_window(evidence),
        verdict=verdict(night, cv, intake),
        facts=list(facts(night, cv, funnel, intake)),
        sections=[
            data_section(funnel, rules, intake),
            *_trained_sections(evidence, jobs),
            monitoring_section(evidence.history, night.day),
            Section("Versions", [_versions(evidence)]),
        ],
    )


def _window(evidence: Evidence) -> str:
    days, excluded = evidence.intake.days, evidence.night.excluded
    since = f", from {days[0]} on" if len(days) > 1 else ""
    left_out = f" Left out of training: {', '.join(map(str, excluded))}." if excluded else ""
    return f"The window holds {count(len(days), 'day')} of logs{since}.{left_out}"


def _trained_sections(evidence: Evidence, jobs: Jobs | None) -> Iterator[Section]:
    if "model" not in evidence.artifacts:
        return
    cv, summary = evidence.read("cv", "cv.json"), evidence.read("model", "summary.json")
    if evidence.night.model:
        yield validation_section(cv, evidence.read("filtered", "funnel.json")["jobs_kept"])
    else:
        earlier = (
            f"Nothing was trained. What follows describes the live model, of {summary['day']}."
        )
        yield Section("Validation", [earlier])
    if jobs is not None:
        selection = pq.read_table(evidence.artifacts["cv"].file("selection.parquet")).to_pydict()
        selected = dict(zip(selection["feature"], selection["selected"], strict=True))
        yield effects_section(CtrModel.load(evidence.artifacts["model"]), jobs, selected)
    yield model_section(summary, cv["penalties"]["sigmas"])


def _versions(evidence: Evidence) -> Table:
    rows = []
    for role, artifact in evidence.artifacts.items():
        manifest = artifact.manifest
        written = manifest["created_at"][:16].replace("T", " ")
        rows.append(
            [role, artifact.version, written, manifest["package_version"], manifest["seed"]]
        )
    names = ("Artifact", "Version", "Written (UTC)", "By clicklens", "Seed")
    note = "For an artifact's inputs, settings and checksums: clicklens artifacts show VERSION"
    return Table("What this report came from", [Column(name) for name in names], rows, note)
