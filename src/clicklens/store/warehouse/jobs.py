"""The history of every job, and the texts that it refers to.

Each row of a jobs file is an upsert on (job, date of the text). Texts are most of the bytes and
seldom change, so they are stored apart, each once, and a version holds only the text's id.
"""

import threading
from dataclasses import dataclass, field

from clicklens.store.warehouse.catalog import Catalog, Part
from clicklens.store.warehouse.parts import Commit, DamagedPartError, Session


@dataclass
class TextStore:
    """Adds to the catalog's texts, for one file at a time so that none is stored twice."""

    commit: Commit
    parts: list[Part]
    _turn: threading.Lock = field(default_factory=threading.Lock)

    def add(self, session: Session, name: str) -> None:
        """Store the new texts of `log_rows`, whose ids are in `loaded_jobs`."""
        with self._turn:
            session.show("stored_texts", "texts", self.parts)
            session.define("new_texts")
            if part := self.commit.write(session.connection, "new_texts", "texts", name):
                self.parts.append(part)


def extend_history(session: Session, commit: Commit, catalog: Catalog, loaded: list[Part]) -> None:
    """Merge newly loaded jobs parts, given in load order, into the history."""
    session.show("logged_jobs", "jobs", loaded, numbered=True)
    session.show("earlier_history", "job_history", catalog.history())
    session.define("split_versions")
    if session.connection.execute("from split_versions limit 1").fetchall():
        rebuild_history(session, commit, catalog)
        return
    session.define("job_statements", "job_history")
    catalog.job_history = commit.write(session.connection, "job_history", "job_history", "jobs")


def rebuild_history(session: Session, commit: Commit, catalog: Catalog) -> None:
    catalog.job_history = None
    extend_history(session, commit, catalog, [s.jobs for s in catalog.sources if s.jobs])


def require_texts(session: Session, catalog: Catalog) -> None:
    """After damaged texts were dropped, the files read again must have brought them back."""
    session.show("job_history", "job_history", catalog.history())
    session.show("stored_texts", "texts", catalog.texts)
    lost = "select count(distinct job_id) from job_history anti join stored_texts using (text_id)"
    [(jobs,)] = session.connection.execute(lost).fetchall()
    if jobs:
        raise DamagedPartError(
            f"The texts of {jobs:,} jobs in {session.workspace.warehouse} are damaged, and these "
            "logs do not hold them. `clicklens artifacts verify` names the file: restore it from "
            "a backup, or reload with the jobs files that it came from."
        )
