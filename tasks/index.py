"""The workspace's index page."""

from pathlib import Path

from clicklens.context import Context
from clicklens.report.index import write_index
from clicklens.tasks.step import step


@step
def update_index(context: Context) -> Path:
    """List every report in index.html, which is replaced atomically."""
    return write_index(context.workspace)
