"""scores/latest.parquet: a copy of the published scores, whose footer names their artifact."""

from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq

from clicklens.context import Context
from clicklens.errors import ClicklensError
from clicklens.lifecycle.state.record import Publication
from clicklens.lifecycle.stored import score_jobs
from clicklens.store.artifacts import Artifact

_SCORES_KEY = b"clicklens.scores"


def scores_in_file(context: Context, published: Publication) -> Artifact | None:
    """The artifact that the file is a copy of. None if the file is lost, damaged or outdated."""
    sources = {"model": f"model/{published.model}", "features": f"features/{published.features}"}
    with suppress(OSError, pa.ArrowInvalid, KeyError, ClicklensError):
        footer = pq.read_metadata(context.workspace.latest_scores).metadata or {}
        version = footer[_SCORES_KEY].decode()
        if published.refresh:
            is_current = version == published.refresh.ranker
            return context.artifacts.at("ranker", version) if is_current else None
        scores = context.artifacts.get("scores", version)
        if scores.manifest["inputs"] == sources:
            return scores
    return None


def new_scores_table(context: Context, published: Publication | None) -> pa.Table | None:
    """What the file should hold, or None if it needs no change."""
    if published is None or scores_in_file(context, published):
        return None
    if published.refresh:
        scores = context.artifacts.get("ranker", published.refresh.ranker)
    else:
        model = context.artifacts.get("model", published.model)
        features = context.artifacts.get("features", published.features)
        scores = score_jobs(context, model, features, published.day)
    table = pq.read_table(scores.file("scores.parquet"))
    return table.replace_schema_metadata({_SCORES_KEY: scores.version})
