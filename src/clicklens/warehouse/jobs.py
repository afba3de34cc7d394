"""The history of every job, and the texts that it refers to.

Each row of a jobs file is an upsert on (job, date of the text). Texts are most of the bytes and
seldom change, so they are stored apart, each once, and a version holds only the text's id.
"""

import threading
from dataclasses import dataclass, field

from clicklens.warehouse.building import Builder
from clicklens.warehouse.catalog import Catalog
from clicklens.warehouse.entries import LoadedSource, ParquetPart
from clicklens.warehouse.parts import DamagedPartError


@dataclass
class JobStore:
    """Stores jobs files. Texts are added for one file at a time, so that none is stored twice."""

    catalog: Catalog
    _turn: threading.Lock = field(default_factory=threading.Lock)

    def add(self, builder: Builder, rows: str, source: LoadedSource, folder: str) -> None:
        """Store the jobs in the relation `rows`, and note them on their source."""
        builder.view("read_jobs", f"from {rows}")
        builder.show("earlier_history", "job_history", self.catalog.history())
        builder.run("md5_64")
        builder.run("fingerprint")
        builder.define("job_part")
        source.jobs = builder.write("job_part", "jobs", f"{folder}/jobs")
        if source.jobs is None:
            return
        builder.show("loaded_jobs", "jobs", [source.jobs])
        with self._turn:
            builder.show("stored_texts", "texts", self.catalog.texts)
            builder.define("new_texts")
            if part := builder.write("new_texts", "texts", f"{folder}/texts"):
                self.catalog.texts.append(part)
        [(distinct, source.latest_text, is_snapshot, undated)] = builder.fetch("job_upserts")
        source.named_day = source.named_day if is_snapshot else None
        source.accounting.duplicate += source.jobs.rows - distinct
        source.accounting.loaded -= source.jobs.rows - distinct
        if undated:
            source.notes.append(
                f"{undated:,} of its jobs have changed, and nothing says when, so past days see "
                "the change too. Give the file a column updated_at, or a date in its name."
            )


def adopt_texts(builder: Builder, catalog: Catalog, parts: list[ParquetPart]) -> None:
    """Add the texts that workers stored, each unaware of the others, less those that repeat."""
    known = len(catalog.texts)
    for part in parts:
        builder.show("offered_texts", "texts", [part])
        builder.show("stored_texts", "texts", catalog.texts[known:])
        builder.view("repeated_texts", "from offered_texts semi join stored_texts using (text_id)")
        if not builder.has_rows("repeated_texts"):
            catalog.texts.append(part)
            continue
        rest = "offered_texts anti join stored_texts using (text_id)"
        if smaller := builder.write(rest, "texts", f"{builder.subfolder(part.sha256)}/texts"):
            catalog.texts.append(smaller)
        (builder.workspace.warehouse / part.file).unlink()


def extend_history(builder: Builder, catalog: Catalog, orders: set[int]) -> None:
    """Merge the jobs of the sources with these load orders into the history."""
    sources = {order: source for order, source in enumerate(catalog.sources) if source.jobs}
    # Without a history, as after a damaged one was dropped, every source is new to it.
    orders = orders if catalog.job_history else set(sources)
    new = [source for order, source in sources.items() if order in orders]
    if not new:
        return
    snapshots = [s.named_day for order, s in sources.items() if s.named_day and order not in orders]
    # A snapshot's changes are those against the snapshots before it, so these must come in order.
    is_late = snapshots and any(s.named_day and s.named_day <= max(snapshots) for s in new)
    if is_late or not _merge(builder, catalog, new):
        rebuild_history(builder, catalog)


def rebuild_history(builder: Builder, catalog: Catalog) -> None:
    catalog.job_history = None
    _merge(builder, catalog, catalog.sources)


def _merge(builder: Builder, catalog: Catalog, sources: list[LoadedSource]) -> bool:
    """False, with nothing done, if the history no longer has the dates that this takes."""
    parts: list[ParquetPart] = [source.jobs for source in sources if source.jobs]
    builder.show("stored_jobs", "jobs", parts, numbered=True)
    builder.show("earlier_history", "job_history", catalog.history())
    builder.define("logged_jobs")
    if builder.fetch("split_version"):
        return False
    builder.compute("revised_jobs")
    builder.define("job_statements", "revised_versions", "job_history")
    catalog.job_history = builder.write("job_history", "job_history", "jobs")
    return True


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
