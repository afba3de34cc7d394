"""A page as one HTML file, which holds its own styles, charts and downloads and runs no script."""

import base64
import functools
import re
from collections.abc import Mapping

import jinja2
from jinja2.runtime import Context
from markupsafe import Markup, escape

from clicklens import __version__
from clicklens.printable import printable
from clicklens.report.charts import Chart
from clicklens.report.commands import split_commands
from clicklens.report.markdown import table_markdown
from clicklens.report.page import Callout, Page
from clicklens.report.tables import Link, Table, slug


def page_html(page: Page, images: Mapping[Chart, bytes], index_path: str | None = None) -> str:
    """`images` holds each chart's SVG; `index_path` leads from this page to the index."""
    html = _template().render(page=page, images=images, index_path=index_path, version=__version__)
    return printable(html)


def data_uri(content: bytes, media_type: str = "image/svg+xml") -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


@functools.cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("clicklens.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "slug": slug,
        "data_uri": data_uri,
        "downloads": _downloads,
        "typeset": _typeset,
    }
    environment.tests |= {
        "callout": lambda block: isinstance(block, Callout),
        "table": lambda block: isinstance(block, Table),
        "tiles": lambda block: isinstance(block, tuple),
        "link": lambda cell: isinstance(cell, Link),
    }
    return environment.get_template("page.html")


@jinja2.pass_context
def _typeset(context: Context, text: str, is_prose: bool = True) -> Markup:
    """The text, escaped. Our commands are set as code, and no line breaks inside a date."""
    pieces = split_commands(text, context["page"].workspace) if is_prose else [(text, False)]
    html = "".join(
        f"<code>{escape(piece)}</code>" if is_command else str(escape(piece))
        for piece, is_command in pieces
    )
    return Markup(re.sub(r"(?<!\S)\d{4}-\d\d-\d\d\b", r"<time>\g<0></time>", html))


def _downloads(table: Table) -> list[tuple[str, str, str]]:
    """The label, file name and address of each export."""
    markdown = f"{table_markdown(table)}\n".encode()
    return [
        ("CSV", f"{slug(table.title)}.csv", data_uri(table.to_csv(), "text/csv")),
        ("Markdown", f"{slug(table.title)}.md", data_uri(markdown, "text/markdown")),
    ]
