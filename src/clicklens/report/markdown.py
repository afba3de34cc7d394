"""Pages, tables and charts as GitHub-flavoured Markdown."""

import re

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
    line = _MARKUP.sub(r"\\\g<0>", " ".join(text.split()).translate(_ENTITIES))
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


def chart_markdown(chart: Chart) -> str:
    """The chart as an embedded PNG image, which Prefect's artifacts can show."""
    from clicklens.report.drawing import data_uri

    title = escape(chart.title)
    return _join(f"### {title}", f"![{title}]({data_uri(chart, 'png')})", escape(chart.note))


def page_markdown(page: Page, *, with_charts: bool = False) -> str:
    facts = "\n".join(
        f"- {escape(fact.label)}: **{escape(fact.value)}** {escape(fact.note)}".rstrip()
        for fact in page.facts
    )
    parts = [f"# {escape(page.title)}", escape(page.subtitle), *map(_block, page.verdict), facts]
    for section in page.sections:
        blocks = [block for block in section.blocks if with_charts or not isinstance(block, Chart)]
        if blocks:
            parts += [f"## {escape(section.title)}", *map(_block, blocks)]
    return _join(*parts) + "\n"


def _block(block: Block) -> str:
    match block:
        case str():
            return escape(block)
        case Callout():
            details = "\n".join(f"- {escape(detail)}" for detail in block.details)
            return _join(f"**{escape(block.text)}**", details)
        case Table():
            return table_markdown(block)
        case _:
            return chart_markdown(block)


def _join(*paragraphs: str) -> str:
    return "\n\n".join(filter(None, paragraphs))
