"""Which artifacts are no longer needed.

An artifact has expired once it has gone unused for `retention_days`: by the clock, or for as many
days' runs, so that a board that catches up on months of logs does not fill its disk either. What
is served and what the newest nights name is kept however long it has gone unused.
"""

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import get_args

from clicklens.context import Context
from clicklens.ctr.monitoring.measure import POOLED_DAYS
from clicklens.errors import ClicklensError
from clicklens.lifecycle.publishing.scores_file import scores_in_file
from clicklens.lifecycle.state.nights import ArtifactKind
from clicklens.lifecycle.state.record import State
from clicklens.lifecycle.state.storage import read_state
from clicklens.lifecycle.versions import CODE_VERSIONS
from clicklens.store.artifacts import Artifact

DAY_SECONDS = 24 * 60 * 60
_OTHER_FLOWS_KINDS = ("numbers", "ratings")
"""Intermediates of `pca` and `recsys`. Those flows have no nights, so only the clock counts."""


def expired_artifacts(context: Context) -> Iterator[Artifact]:
    """Includes those whose pruning was interrupted. Models and unlisted kinds never expire."""
    settings, state = context.settings, read_state(context.workspace)
    needed = set(_in_service(context, state))
    days = dict.fromkeys(CODE_VERSIONS.keys() - {"model"}, settings.retention_days)
    days["monitoring"] = max(settings.retention_days, POOLED_DAYS)
    days["report"] = settings.upkeep.report_days
    nights = [night for night in state.nights_in_order() if night.snapshot]
    # Every snapshot stays, as it tells whether its day has become stale.
    needed |= {context.artifacts.at("snapshot", str(night.snapshot)) for night in nights}
    for kind in days.keys() & get_args(ArtifactKind):
        versions = (getattr(night, kind) for night in nights[-days[kind] :])
        needed |= {context.artifacts.at(kind, version) for version in versions if version}

    cutoffs = {kind: retention_cutoff(context, number) for kind, number in days.items()}
    by_clock = time.time() - settings.retention_days * DAY_SECONDS
    cutoffs |= dict.fromkeys(_OTHER_FLOWS_KINDS, by_clock)
    for kind, cutoff in sorted(cutoffs.items()):
        for artifact in context.artifacts.of_kind(kind):
            with suppress(FileNotFoundError):  # a running command has just removed it
                is_old = artifact.path.stat().st_mtime < cutoff
                if artifact not in needed and (is_old or artifact.is_half_pruned):
                    yield artifact


def retention_cutoff(context: Context, days: int) -> float:
    """The later of two times: that many days ago, and the end of the run before the last `days`."""
    nights = read_state(context.workspace).nights.values()
    runs = sorted(night.at.timestamp() for night in nights if night.at)
    return max([time.time() - days * DAY_SECONDS, *runs[:-days][-1:]])


def _in_service(context: Context, state: State) -> Iterator[Artifact]:
    """What is published, and the live model's validation, which the gate and the reports read."""
    store = context.artifacts
    if published := state.published:
        yield (features := store.at("features", published.features))
        with suppress(ClicklensError):
            yield store.input_of(features, "filtered")  # a refresh compares the jobs with these
        for ranker in filter(None, (published.ranker, published.served.ranker)):
            yield store.at("ranker", ranker)
        if scores := scores_in_file(context, published):
            yield scores
    if live := state.live:
        with suppress(ClicklensError):
            yield (cv := store.input_of(store.get("model", live), "cv"))
            yield store.input_of(cv, "round 1")
