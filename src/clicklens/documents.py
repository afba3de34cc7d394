"""Typed results that are stored as one JSON file of an artifact."""

from pathlib import Path
from typing import ClassVar, Protocol, Self

from pydantic import BaseModel, ConfigDict


class StoredFiles(Protocol):
    """What a reader needs of an artifact, so that the methods need not import the store."""

    def file(self, name: str) -> Path: ...


class Figures(BaseModel):
    """Named values with checked types. The field names are the JSON keys.

    They are part of the workspace format: a field that is added later needs a default.
    """

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


class Document(Figures):
    """Figures with a file of their own, which a subclass names in `FILE`."""

    FILE: ClassVar[str]

    @classmethod
    def read(cls, artifact: StoredFiles) -> Self:
        return cls.model_validate_json(artifact.file(cls.FILE).read_bytes())

    def write(self, folder: Path) -> None:
        """Write into the folder of an artifact that is being made."""
        (folder / self.FILE).write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")
