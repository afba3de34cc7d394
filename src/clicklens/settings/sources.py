"""Where logs come from, beside the workspace's own folder."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, SecretStr, model_validator

from clicklens.settings.section import Section
from clicklens.settings.warehouse import Overlap

PASSWORD = re.compile(
    r"(://[^/:@]*:(?=[^@\s]*@)|(?i:password|pwd|token|secret)=)(?P<secret>[^@&;\s]+)"
)
"""Finds a password or token in a URL."""


class LogSource(Section):
    name: Annotated[str, Field(pattern=r"^\w[\w .-]{0,63}$", coerce_numbers_to_str=True)]
    kind: Literal["views", "clicks", "applications", "counts", "jobs", "events"] | None = None
    path: SecretStr | None = None
    database: SecretStr | None = None
    select: Annotated[str, Field(min_length=1)] | None = None
    overlap: Overlap | None = None

    @model_validator(mode="after")
    def _has_one_address(self) -> Self:
        if bool(self.path) == bool(self.database):
            raise ValueError(f"the source {self.name} needs either a path or a database")
        return self


def _with_unique_names(sources: tuple[LogSource, ...]) -> tuple[LogSource, ...]:
    if len({source.name.casefold() for source in sources}) < len(sources):
        raise ValueError("each source needs a name of its own")
    return sources


Sources = Annotated[tuple[LogSource, ...], AfterValidator(_with_unique_names)]
