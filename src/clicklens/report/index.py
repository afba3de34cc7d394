"""The workspace's front page: every report that it holds, the daily ones by day."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from clicklens.atomic import replacing
from clicklens.context import Context
from clicklens.errors import ClicklensError
from clicklens.report.files import HTML, ReportSummary
from clicklens.report.html import page_html
from clicklens.report.page import Callout, Page, PageSection
from clicklens.report.tables import Column, Link, Table
from clicklens.store.artifacts import ArtifactStore
from clicklens.store.workspace import Workspace

DAILY_KIND, RECSYS_KIND, PCA_KIND = "report", "recsys-report", "pca-report"


@dataclass(frozen=True)
class _Run:
    path: str
    used_at: float
    manifest: dict[str, Any]
    summary: ReportSummary

    @property
    def day(self) -> str:
        return str(self.manifest["settings"]["day"])

    @property
    def written(self) -> str:
        return str(self.manifest["created_at"])[:16].replace("T", " ")

    @property
    def verdict(self) -> str:
        return " ".join(callout.text for callout in self.summary.verdict)


def refresh_index(context: Context) -> None:
    if context.workspace.artifacts.exists():
        write_index(context.workspace)


def write_index(workspace: Workspace) -> Path:
    """Replace WORKSPACE/index.html. Its links are relative, so the workspace can move."""
    sections = [
        *_daily_section(_runs(workspace, DAILY_KIND)),
        *_section("Recommender evaluations", _runs(workspace, RECSYS_KIND)),
        *_section("Principal components", _runs(workspace, PCA_KIND)),
    ]
    verdict = [] if sections else [Callout("There is no report yet. `clicklens run` writes one.")]
    page = Page("All runs", f"The reports in {workspace.root.name}", verdict, [], sections)
    with replacing(workspace.index_page) as draft:
        draft.write_text(page_html(page, images={}), encoding="utf-8")
    return workspace.index_page


def _runs(workspace: Workspace, kind: str) -> list[_Run]:
    """The reports of one kind, the last one used first."""
    runs = []
    for artifact in ArtifactStore(workspace).of_kind(kind):
        path = Path(os.path.relpath(artifact.path / HTML, workspace.index_page.parent)).as_posix()
        try:
            used_at = artifact.path.stat().st_mtime
            runs.append(_Run(path, used_at, artifact.manifest, ReportSummary.read(artifact)))
        except (ClicklensError, FileNotFoundError):
            continue  # Pruned or damaged: `artifacts verify` tells which.
    return sorted(runs, key=lambda run: run.used_at, reverse=True)


def _daily_section(runs: list[_Run]) -> Iterator[PageSection]:
    latest: dict[str, _Run] = {}
    earlier = [run for run in runs if latest.setdefault(run.day, run) is not run]
    tables = [_daily_table("The latest run of each day", list(latest.values()))]
    if earlier:
        tables.append(_daily_table("Earlier runs of those days", earlier, is_folded=True))
    if runs:
        yield PageSection("Click-through rates", tables)


def _daily_table(title: str, runs: list[_Run], is_folded: bool = False) -> Table:
    facts = ["Views", "CTR", "Gain over a constant"]
    columns = [Column("Day"), Column("Verdict"), *(Column(fact, "s") for fact in facts)]
    rows = [
        [Link(run.day, run.path), run.verdict, *map(run.summary.facts.get, facts), run.written]
        for run in sorted(runs, key=lambda run: run.day, reverse=True)
    ]
    return Table(title, [*columns, Column("Written (UTC)")], rows, is_folded=is_folded)


def _section(title: str, runs: list[_Run]) -> Iterator[PageSection]:
    columns = [Column("Written (UTC)"), Column("Run"), Column("Result")]
    rows = [
        [Link(run.written, run.path), f"{run.summary.title}: {run.summary.subtitle}", run.verdict]
        for run in runs
    ]
    if rows:
        yield PageSection(title, [Table("Runs, the latest first", columns, rows)])
