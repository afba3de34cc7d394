"""Pages, tables and charts as GitHub-flavoured Markdown."""

import re
from collections.abc import Mapping

from clicklens.printable import without_controls
from clicklens.report.charts import Chart
from clicklens.report.page import Block, Callout, Page
from clicklens.report.tables import Table

_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_MARKUP = re.compile(
    r"""[\\`*\[\]|~$@\#]
    | (?<![^\W_])_ | _(?![^\W_])       # an underscore inside a word is harmless
    | :(?=//) | (?<=www)\.             # a bare address would become a link
    | ^[-+](?=\s|-|$)                  # a list marker or a rule
    """,
    re.VERBOSE | re.IGNORECASE,
)


def escape(text: str) -> str:
    """One line that renders as `text`, in a paragraph or in a table cell."""
    line = _MARKUP.sub(r"\\\g<0>", " ".join(without_controls(text).split()).translate(_ENTITIES))
    return re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", line)  # The start of a numbered list.


def table_markdown(table: Table) -> str:
    header = [escape(column.name) for column in table.columns]
    alignment = ["---:" if column.format else "---" for column in table.columns]
    body = [
        [escape(column.show(value)) for column, value in zip(table.columns, row, strict=True)]
        for row in table.rows
    ]
    grid = "\n".join(f"| {' | '.join(cells)} |" for cells in (header, alignment, *body))
    return _join(f"### {escape(table.title)}", grid, escape(table.note))


def page_markdown(page: Page, image_paths: Mapping[Chart, str]) -> str:
    facts = "\n".join(
        f"- {escape(fact.label)}: **{escape(fact.value)}**"
        + (f" ({escape(fact.note)})" if fact.note else "")
        for fact in page.facts
    )
    verdict = [_block(callout, image_paths) for callout in page.verdict]
    parts = [f"# {escape(page.title)}", escape(page.subtitle), *verdict]
    parts += ["## At a glance", facts] if facts else []
    for section in page.sections:
        parts.append(f"## {escape(section.title)}")
        parts += (_block(block, image_paths) for block in section.blocks)
    return _join(*parts) + "\n"


def _block(block: Block, image_paths: Mapping[Chart, str]) -> str:
    match block:
        case str():
            return escape(block)
        case Callout():
            details = "\n".join(f"- {escape(detail)}" for detail in block.details)
            return _join(f"**{escape(block.text)}**", details)
        case Table():
            return table_markdown(block)
        case _:
            title = escape(block.title)
            return _join(f"### {title}", f"![{title}]({image_paths[block]})", escape(block.note))


def _join(*paragraphs: str) -> str:
    return "\n\n".join(filter(None, paragraphs))
