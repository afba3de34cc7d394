"""What is being served. scores/latest.parquet says so in its own metadata.

Reading it takes no lock and no warehouse. `publishing` is the only writer.
"""

import json
from dataclasses import dataclass
from datetime import UTC, date, datetime

import pyarrow as pa
import pyarrow.parquet as pq

from clicklens.console import warn
from clicklens.context import Context
from clicklens.errors import ClicklensError
from clicklens.lifecycle.registry import Registry
from clicklens.store.artifacts import Artifact, ArtifactStore
from clicklens.store.workspace import Workspace

SCORES_KEY, DAY_KEY, SOURCES_KEY = b"clicklens.scores", b"clicklens.day", b"clicklens.sources"


@dataclass(frozen=True)
class Publication:
    """One model's scores for one window's jobs. Artifacts are named by their versions."""

    day: date
    jobs: int
    written_at: datetime
    scores: str
    model: str
    features: str
    window_days: int
    ranker: str | None = None
    """None if the first release wrote the file."""


def read_publication(workspace: Workspace) -> Publication | None:
    """None if the file is absent or damaged."""
    try:
        written_at = datetime.fromtimestamp(int(workspace.latest_scores.stat().st_mtime), UTC)
        footer = pq.read_metadata(workspace.latest_scores)
        metadata = footer.metadata or {}
        day, scores = date.fromisoformat(metadata[DAY_KEY].decode()), metadata[SCORES_KEY].decode()
        if SOURCES_KEY in metadata:
            sources = json.loads(metadata[SOURCES_KEY])
        else:
            sources = _trace(ArtifactStore(workspace), scores)
    except (OSError, pa.ArrowInvalid, KeyError, ClicklensError):
        return None
    return Publication(day, footer.num_rows, written_at, scores, **sources)


def is_live_model_published(workspace: Workspace) -> bool:
    """Also true while no model is live."""
    live, published = Registry(workspace).live(), read_publication(workspace)
    return live is None or (published is not None and published.model == live)


def mend_publication(context: Context) -> None:
    """Finish a change of the live model that was killed before its scores were published.

    Every command and flow begins with this. It never waits for a writer, which publishes for
    itself, and never fails: `status` reports what could not be mended.
    """
    workspace = context.workspace
    try:
        if is_live_model_published(workspace):
            return
    except ClicklensError:  # the commands that need the registry say that it is damaged
        return
    from clicklens.lifecycle.publishing import follow_live_model

    try:
        with workspace.lock_if_free() as is_held:
            if is_held and (model := follow_live_model(context)):
                warn(
                    f"The published scores were not those of the live model {model}. They are now."
                )
    except (ClicklensError, OSError) as error:
        warn(f"The published scores are not those of the live model, and cannot be made: {error}")


def snapshot_of(store: ArtifactStore, features: Artifact) -> Artifact:
    return store.input_of(store.input_of(features, "filtered"), "snapshot")


def _trace(store: ArtifactStore, version: str) -> dict[str, object]:
    """The first release named only the scores. Their manifest leads to the rest."""
    scores = store.get("scores", version)
    features = store.input_of(scores, "features")
    return {
        "model": store.input_of(scores, "model").version,
        "features": features.version,
        "window_days": snapshot_of(store, features).manifest["settings"]["window_days"],
    }
