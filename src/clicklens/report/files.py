"""The files of a report artifact."""

import re
from pathlib import Path

from clicklens.documents import Document
from clicklens.report.charts import Chart
from clicklens.report.html import data_uri, page_html
from clicklens.report.markdown import page_markdown
from clicklens.report.page import Callout, Page
from clicklens.report.tables import Table, slug
from clicklens.store.artifacts import Artifact

HTML, MARKDOWN = "report.html", "report.md"
_INDEX_PATH = "../../../index.html"  # from artifacts/KIND/VERSION/


class ReportSummary(Document):
    """The top of a report, for the pages that list it."""

    FILE = "summary.json"

    title: str
    subtitle: str
    verdict: list[Callout]
    facts: dict[str, str]


def write_report(page: Page, folder: Path) -> None:
    """Write the page as HTML and Markdown, its tables and charts, and a summary for the index."""
    from clicklens.report.drawing import draw  # Reusing a report needs no matplotlib.

    images = {block: draw(block) for block in page.blocks() if isinstance(block, Chart)}
    tables = [block for block in page.blocks() if isinstance(block, Table)]
    image_paths = _paths("charts/{}.svg", [chart.title for chart in images])
    table_paths = _paths("tables/{}.csv", [table.title for table in tables])
    facts = {fact.label: fact.value for fact in page.facts}
    ReportSummary(
        title=page.title, subtitle=page.subtitle, verdict=list(page.verdict), facts=facts
    ).write(folder)
    files = {
        HTML: page_html(page, images, _INDEX_PATH).encode(),
        MARKDOWN: page_markdown(page, dict(zip(images, image_paths, strict=True))).encode(),
        **dict(zip(image_paths, images.values(), strict=True)),
        **dict(zip(table_paths, map(Table.to_csv, tables), strict=True)),
    }
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)


def standalone_markdown(report: Artifact) -> str:
    """The report's Markdown with its charts embedded, to be shown away from its folder."""
    return re.sub(
        r"(?m)^(!\[.*\])\((charts/.+)\)$",
        lambda image: f"{image[1]}({data_uri(report.file(image[2]).read_bytes())})",
        report.file(MARKDOWN).read_text(encoding="utf-8"),
    )


def _paths(pattern: str, titles: list[str]) -> list[str]:
    """A file for each title, numbered where titles repeat."""
    names = [slug(title) for title in titles]
    copies = ((name, names[:end].count(name)) for end, name in enumerate(names, 1))
    return [pattern.format(name if copy == 1 else f"{name}_{copy}") for name, copy in copies]
