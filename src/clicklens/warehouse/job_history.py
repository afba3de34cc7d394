"""The history of every job, and the texts that it refers to.

Each row of a jobs file is an upsert on (job, date of the text). Texts are most of the bytes and
seldom change, so they are stored apart, each once, and a version holds only the text's id.
"""

import threading
from dataclasses import dataclass, field

from clicklens.warehouse.job_feeds import define_feed_changes, edition_of
from clicklens.warehouse.storage.building import Builder
from clicklens.warehouse.storage.catalog import Catalog
from clicklens.warehouse.storage.entries import LoadedFile, ParquetPart, Recency
from clicklens.warehouse.storage.parts import DamagedPartError

JobFiles = dict[tuple[Recency, int, ParquetPart], LoadedFile]


@dataclass
class JobStore:
    """Stores jobs files. Texts are added for one file at a time, so that none is stored twice."""

    catalog: Catalog
    _turn: threading.Lock = field(default_factory=threading.Lock)

    def add(self, builder: Builder, rows: str, file: LoadedFile, folder: str) -> None:
        """Store the jobs in the relation `rows`, and note them on their file."""
        builder.view("read_jobs", f"from {rows}")
        builder.show("earlier_history", "job_history", self.catalog.history())
        builder.run("md5_64")
        builder.run("fingerprint")
        builder.define("job_part")
        file.jobs = builder.write("job_part", "jobs", f"{folder}/jobs")
        if file.jobs is None:
            return
        builder.show("loaded_jobs", "jobs", [file.jobs])
        with self._turn:
            builder.show("stored_texts", "texts", self.catalog.texts)
            builder.define("new_texts")
            if part := builder.write("new_texts", "texts", f"{folder}/texts"):
                self.catalog.texts.append(part)
        [(distinct, file.latest_text, is_snapshot, undated)] = builder.fetch("job_upserts")
        file.named_day = file.named_day if is_snapshot else None
        file.accounting.duplicate += file.jobs.rows - distinct
        file.accounting.loaded -= file.jobs.rows - distinct
        if undated:
            file.notes.append(
                f"{undated:,} of its jobs have changed, and nothing says when, so past days see "
                "the change too. Give the file a column updated_at, or a date in its name."
            )


def job_files(catalog: Catalog) -> JobFiles:
    return {
        (file.recency, order, file.jobs): file for order, file in catalog.counting() if file.jobs
    }


def update_history(builder: Builder, old: JobFiles, catalog: Catalog) -> None:
    """Merge the new jobs files into the history, or build it again if they do not come last."""
    now = job_files(catalog)
    if not catalog.job_history:  # as after a damaged one was dropped
        old = {}
    if old.keys() == now.keys():
        return
    keys = sorted(now, key=lambda key: key[:2])
    files, new = [now[key] for key in keys], [now[key] for key in keys[len(old) :]]
    comes_last = old.keys() == set(keys[: len(old)]) and _follow(new, list(old.values()))
    is_incremental = comes_last and not any(map(_is_partial, files))
    if not (is_incremental and _merge(builder, catalog, files, first_new=len(old))):
        catalog.job_history = None
        _merge(builder, catalog, files, first_new=0)


def _is_partial(file: LoadedFile) -> bool:
    """Whether its rows may give only the fields that have changed, as a stream's events do."""
    return file.kind == "events"


def _follow(new: list[LoadedFile], old: list[LoadedFile]) -> bool:
    """A snapshot's changes are those against the one before it, so these must come in order."""
    return all(
        later.recency > earlier.recency
        and not (later.named_day and earlier.named_day and later.named_day <= earlier.named_day)
        and not (
            later.publisher
            and later.publisher == earlier.publisher
            and edition_of(later) <= edition_of(earlier)
        )
        for later in new
        for earlier in old
    )


def _merge(builder: Builder, catalog: Catalog, files: list[LoadedFile], first_new: int) -> bool:
    """False, with nothing done, if the history no longer has the dates that this takes."""
    new = files[first_new:]
    recencies = [file.recency for file in new]
    ranks = [recencies.index(recency) for recency in recencies]  # files that tie share one
    builder.show("numbered_jobs", "jobs", [file.jobs for file in new if file.jobs], numbered=True)
    ranked = f"""select * replace (({ranks}::bigint[])[part + 1] as part),
        ({list(map(_is_partial, new))}::boolean[])[part + 1] as is_partial from numbered_jobs"""
    builder.view("stored_jobs", ranked)
    builder.show("earlier_history", "job_history", catalog.history())
    define_feed_changes(builder, files, dict(enumerate(ranks, first_new)))
    builder.define("dated_jobs")
    if builder.fetch("split_version"):
        return False
    if any(map(_is_partial, new)):
        _complete_partial_rows(builder, catalog)
    else:
        builder.view("logged_jobs", "select * exclude (is_partial) from dated_jobs")
    builder.compute("revised_jobs")
    builder.define("job_statements", "revised_versions", "job_history")
    catalog.job_history = builder.write("job_history", "job_history", "jobs")
    return True


def _complete_partial_rows(builder: Builder, catalog: Catalog) -> None:
    """Define `logged_jobs`, and store the texts that arise from a new title or description."""
    builder.show("stored_texts", "texts", catalog.texts)
    builder.run("md5_64")
    builder.run("fingerprint")
    builder.compute("completed_jobs")
    builder.view("logged_jobs", "select * exclude (title, description) from completed_jobs")
    texts = """(select distinct text_id, title, description
        from completed_jobs anti join stored_texts using (text_id))"""
    if part := builder.write(texts, "texts", "completed_texts"):
        catalog.texts.append(part)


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
