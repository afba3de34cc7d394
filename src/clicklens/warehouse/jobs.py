"""The history of every job, and the texts that it refers to.

Each row of a jobs file is an upsert on (job, date of the text). Texts are most of the bytes and
seldom change, so they are stored apart, each once, and a version holds only the text's id.
"""

import threading
from dataclasses import dataclass, field

from clicklens.warehouse.building import Builder
from clicklens.warehouse.catalog import Catalog, ParquetPart
from clicklens.warehouse.parts import DamagedPartError


@dataclass
class TextStore:
    """Adds to the catalog's texts, for one file at a time so that none is stored twice."""

    parts: list[ParquetPart]
    _turn: threading.Lock = field(default_factory=threading.Lock)

    def add(self, builder: Builder, name: str) -> None:
        """Store the new texts of `log_rows`, whose ids are in `loaded_jobs`."""
        with self._turn:
            builder.show("stored_texts", "texts", self.parts)
            builder.define("new_texts")
            if part := builder.write("new_texts", "texts", name):
                self.parts.append(part)


def extend_history(builder: Builder, catalog: Catalog, loaded: list[ParquetPart]) -> None:
    """Merge newly loaded jobs parts, given in load order, into the history."""
    builder.show("logged_jobs", "jobs", loaded, numbered=True)
    builder.show("earlier_history", "job_history", catalog.history())
    if builder.fetch("split_version"):
        rebuild_history(builder, catalog)
        return
    builder.compute("revised_jobs")
    builder.define("job_statements", "revised_versions", "job_history")
    catalog.job_history = builder.write("job_history", "job_history", "jobs")


def rebuild_history(builder: Builder, catalog: Catalog) -> None:
    catalog.job_history = None
    extend_history(builder, catalog, [s.jobs for s in catalog.sources if s.jobs])


def require_texts(builder: Builder, catalog: Catalog) -> None:
    """After damaged texts were dropped, the files read again must have brought them back."""
    builder.show("job_history", "job_history", catalog.history())
    builder.show("stored_texts", "texts", catalog.texts)
    lost = "select count(distinct job_id) from job_history anti join stored_texts using (text_id)"
    [(jobs,)] = builder.connection.execute(lost).fetchall()
    if jobs:
        raise DamagedPartError(
            f"The texts of {jobs:,} jobs in {builder.workspace.warehouse} are damaged, and these "
            "logs do not hold them. `clicklens artifacts verify` names the file: restore it from "
            "a backup, or reload with the jobs files that it came from."
        )
