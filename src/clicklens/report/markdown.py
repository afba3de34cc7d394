"""Pages, tables and charts as GitHub-flavoured Markdown."""

import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from clicklens.printable import without_controls
from clicklens.report.charts import Chart
from clicklens.report.commands import split_commands
from clicklens.report.page import Block, Callout, Page
from clicklens.report.tables import Link, Table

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


def table_markdown(table: Table, workspace: Path | None = None) -> str:
    header = [escape(column.name) for column in table.columns]
    alignment = ["---:" if column.format else "---" for column in table.columns]
    body = [
        [escape(column.show(value)) for column, value in zip(table.columns, row, strict=True)]
        for row in table.rows
    ]
    grid = "\n".join(f"| {' | '.join(cells)} |" for cells in (header, alignment, *body))
    return _join(f"### {escape(table.title)}", grid, _prose(table.note, workspace))


def page_markdown(page: Page, image_paths: Mapping[Chart, str]) -> str:
    render = partial(_block, image_paths=image_paths, workspace=page.workspace)
    parts = [f"# {escape(page.title)}", escape(page.subtitle), *map(render, page.verdict)]
    parts += ["## At a glance", render(tuple(page.facts))] if page.facts else []
    for section in page.sections:
        parts += [f"## {escape(section.title)}", *map(render, section.blocks)]
    return _join(*parts) + "\n"


def _block(block: Block, image_paths: Mapping[Chart, str], workspace: Path | None) -> str:
    match block:
        case str() | Link():
            return _prose(str(block), workspace)
        case tuple():
            return "\n".join(
                f"- {escape(fact.label)}: **{escape(fact.value)}**"
                + (f" ({escape(fact.note)})" if fact.note else "")
                for fact in block
            )
        case Callout():
            details = "\n".join(f"- {_prose(detail, workspace)}" for detail in block.details)
            return _join(f"**{escape(block.text)}**", details)
        case Table():
            return table_markdown(block, workspace)
        case _:
            title = escape(block.title)
            return _join(f"### {title}", f"![{title}]({image_paths[block]})", escape(block.note))


def _prose(text: str, workspace: Path | None) -> str:
    """Our commands are set as code, unless they hold what would end the code early."""
    line = " ".join(
        f"`{piece}`" if is_command and piece.isprintable() and "`" not in piece else escape(piece)
        for piece, is_command in split_commands(text, workspace)
    )
    return re.sub(r"(?<=[^\\]`) (?=[.,]( |$))", "", line).strip()


def _join(*paragraphs: str) -> str:
    return "\n\n".join(filter(None, paragraphs))
