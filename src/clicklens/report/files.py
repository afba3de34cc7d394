"""The files of a report artifact."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path

from clicklens.report.html import page_html
from clicklens.report.markdown import page_markdown
from clicklens.report.page import Page
from clicklens.report.tables import Table
from clicklens.store.atomic import to_json

HTML, MARKDOWN, SUMMARY = "report.html", "report.md", "summary.json"
_INDEX_PATH = "../../../index.html"  # from artifacts/KIND/VERSION/


def write_report(page: Page, folder: Path) -> None:
    """Write the page as HTML and Markdown, each table as CSV, and a summary for the index."""
    summary = {
        "title": page.title,
        "subtitle": page.subtitle,
        "verdict": [asdict(callout) for callout in page.verdict],
        "facts": {fact.label: fact.value for fact in page.facts},
    }
    (folder / HTML).write_text(page_html(page, _INDEX_PATH), encoding="utf-8")
    (folder / MARKDOWN).write_text(page_markdown(page), encoding="utf-8")
    (folder / SUMMARY).write_text(to_json(summary), encoding="utf-8")
    (folder / "tables").mkdir(exist_ok=True)
    seen: Counter[str] = Counter()
    for table in page.blocks():
        if isinstance(table, Table):
            seen[table.slug] += 1
            name = table.slug if seen[table.slug] == 1 else f"{table.slug}_{seen[table.slug]}"
            (folder / "tables" / f"{name}.csv").write_bytes(table.to_csv())
