"""scores/latest.parquet, which names in its own metadata the artifact that it is a copy of."""

from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq

from clicklens.atomic import replacing
from clicklens.context import Context
from clicklens.lifecycle.nights import Night
from clicklens.lifecycle.registry import Registry
from clicklens.store.artifacts import Artifact

_VERSION, _DAY = b"clicklens.scores", b"clicklens.day"


def published_scores(context: Context) -> Artifact | None:
    version = _metadata(context).get(_VERSION)
    return context.artifacts.get("scores", version.decode()) if version else None


def published_day(context: Context) -> date | None:
    day = _metadata(context).get(_DAY)
    return date.fromisoformat(day.decode()) if day else None


def scoring_model(context: Context, night: Night) -> Artifact | None:
    """The live model, if this run is to publish scores.

    No run replaces the scores of a later day, and a trial does not replace those of its own day.
    """
    live, published = Registry(context.workspace).live(), published_day(context) or date.min
    if live is None or night.day < published or (night.day == published and night.is_trial):
        return None
    return context.artifacts.get("model", live)


def publish_scores(context: Context, scores: Artifact, day: date) -> None:
    """Replace the file in one step. The caller holds the lock."""
    source = {_VERSION: scores.version, _DAY: str(day)}
    table = pq.read_table(scores.file("scores.parquet")).replace_schema_metadata(source)
    with replacing(context.workspace.latest_scores) as draft:
        pq.write_table(table, draft)


def _metadata(context: Context) -> dict[bytes, bytes]:
    try:
        return pq.read_schema(context.workspace.latest_scores).metadata or {}
    except (OSError, pa.ArrowInvalid):  # absent or damaged: the next run writes it again
        return {}
