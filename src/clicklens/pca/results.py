"""What a run of PCA reports, beside its tables."""

from pathlib import Path

from pydantic import Field

from clicklens.documents import Document
from clicklens.pca.fit import Method


class TableSummary(Document):
    FILE = "table.json"

    columns: list[str]
    notes: list[str]
    """What the reader of the file left out."""


class PcaSummary(Document):
    FILE = "pca.json"

    components: int
    method: Method
    center: bool
    rows: int
    columns: int
    loss: float
    explained: float
    """The share of the variance or, without centring, of the sum of squares."""
    epochs: int
    step_size: float
    converged: bool
    missing: int = 0
    """The cells that have no number."""
    learning_rate: float | None = None
    """Set if the fit is that of the sheet's plain algorithm."""
    optimum: float | None = None
    """For the plain algorithm, the least loss possible."""
    scale: bool = False
    constant: list[str] = Field(default_factory=list)
    """The columns that have nothing to explain."""
    swamping: list[str] = Field(default_factory=list)
    """The columns whose units decide the result, if any do."""
    swamping_share: float = 0
    """Their share of the variance."""


class PcaOutcome(PcaSummary):
    """What the flow returns, and `clicklens pca --json` prints."""

    tables: Path
    report: Path
    projected: Path | None = None
