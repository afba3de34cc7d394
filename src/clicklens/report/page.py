"""A report as plain data. Every text is literal: the renderers escape it, and allow no markup."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from clicklens.report.charts import Chart
from clicklens.report.tables import Link, Table

Tone = Literal["good", "neutral", "warning"]


def tone_of(direction: int) -> Tone:
    """Above 0 for a clear gain, and below for a clear loss."""
    return "good" if direction > 0 else "warning" if direction < 0 else "neutral"


@dataclass(frozen=True)
class Callout:
    """A statement that stands out, with the details that support it."""

    text: str
    tone: Tone = "neutral"
    details: Sequence[str] = ()


@dataclass(frozen=True)
class Fact:
    """A headline figure, already formatted."""

    label: str
    value: str
    note: str = ""


Block = str | Callout | Table | Chart | Link | tuple[Fact, ...]
"""A string is a paragraph, and facts are a row of tiles."""


@dataclass(frozen=True)
class PageSection:
    title: str
    blocks: Sequence[Block]
    is_folded: bool = False
    """Closed until the reader opens it: for statistics and other detail."""


@dataclass(frozen=True)
class Page:
    """The verdict and the facts open the page, and stand for it in the workspace's index."""

    title: str
    subtitle: str
    verdict: Sequence[Callout]
    facts: Sequence[Fact]
    sections: Sequence[PageSection]
    workspace: Path | None = None
    """The page's commands name this folder, so that they can be pasted anywhere."""

    def blocks(self) -> Iterator[Block]:
        for section in self.sections:
            yield from section.blocks
