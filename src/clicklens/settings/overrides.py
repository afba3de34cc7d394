"""What one command or run puts on top of the workspace's settings."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Overrides:
    """The values of `--preset`, `--config` and `--set`."""

    preset: str | None = None
    config: Path | None = None
    assignments: tuple[str, ...] = ()
