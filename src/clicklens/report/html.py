"""A page as one HTML file, which holds its own styles, charts and downloads and runs no script."""

import base64
import functools

import jinja2

from clicklens import __version__
from clicklens.report.charts import Chart
from clicklens.report.markdown import table_markdown
from clicklens.report.page import Callout, Page
from clicklens.report.tables import Link, Table, slug


def page_html(page: Page, index_path: str | None = None) -> str:
    """`index_path` leads from this page to the workspace's index."""
    return _template().render(page=page, index_path=index_path, version=__version__)


@functools.cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("clicklens.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"slug": slug, "image": _image, "downloads": _downloads}
    environment.tests |= {
        "callout": lambda block: isinstance(block, Callout),
        "table": lambda block: isinstance(block, Table),
        "link": lambda cell: isinstance(cell, Link),
    }
    return environment.get_template("page.html")


def _image(chart: Chart) -> str:
    from clicklens.report.drawing import data_uri  # A page without charts needs no matplotlib.

    return data_uri(chart)


def _downloads(table: Table) -> list[tuple[str, str, str]]:
    """The label, file name and `data:` address of each export."""
    exports = (
        ("CSV", "csv", "text/csv", table.to_csv()),
        ("Markdown", "md", "text/markdown", f"{table_markdown(table)}\n".encode()),
    )
    return [
        (label, f"{table.slug}.{suffix}", f"data:{kind};base64,{base64.b64encode(body).decode()}")
        for label, suffix, kind, body in exports
    ]
