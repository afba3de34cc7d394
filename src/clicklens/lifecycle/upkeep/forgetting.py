"""Erase user ids from the whole workspace: the warehouse, and all that was made from it."""

import shutil
from contextlib import suppress
from dataclasses import replace
from datetime import date

from clicklens.console import warn
from clicklens.context import Context
from clicklens.errors import ClicklensError
from clicklens.lifecycle.publishing.commit import commit
from clicklens.lifecycle.publishing.lists_file import expire_lists, forget_list
from clicklens.lifecycle.publishing.publication import publish_again
from clicklens.lifecycle.publishing.rankers import holds_users
from clicklens.lifecycle.publishing.refreshed import kept_fresh
from clicklens.lifecycle.state.storage import read_state
from clicklens.store.artifacts import Artifact, ArtifactStore
from clicklens.warehouse import Warehouse, forget
from clicklens.warehouse.erasing import Erasure

WITH_USER_IDS = "clicked-jobs"
"""The one kind of artifact that reads user ids from the warehouse, beside the rankers."""
FIRST_DAY = "first_day"
"""The setting of such an artifact that says how far back it reaches."""


def forget_user(context: Context, user_id: str) -> tuple[Erasure, int]:
    """What was erased, and how many artifacts were deleted. After a kill, call it again."""
    workspace = context.workspace
    workspace.require()
    with workspace.lock():
        erased = forget(context, user_id)
        artifacts = _delete_recsys_results(context.artifacts, last_erased=date.max)
        forget_list(workspace, user_id.strip())
        _renew_histories(context, last_erased=date.max)
        # The warehouse has deleted those of the days' tables that held the id.
        for path in {*workspace.cache.glob("*"), workspace.scratch} - {workspace.day_tables}:
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            else:
                path.unlink(missing_ok=True)
        workspace.scratch.mkdir(exist_ok=True)
    if user_id.strip() in context.settings.floods.blocked_users:
        warning = (
            "The id is still in the setting floods.blocked_users, where it has no effect any more. "
            "Remove it from there. The user's events so far stay left out."
        )
        erased = replace(erased, warnings=[*erased.warnings, warning])
    return erased, artifacts


def expire_histories(context: Context) -> None:
    """Take expired events out of all that was made from them. The caller holds the lock."""
    if (days := context.settings.event_retention_days) is not None:
        expire_lists(context, days)
        if not (expired := Warehouse.open(context).catalog.expired_days()):
            return
        _delete_recsys_results(context.artifacts, max(expired))
        try:
            _renew_histories(context, max(expired))
        except ClicklensError as error:  # the run that would mend it begins with an ingest
            warn(f"The ranker keeps expired events until the next run. {error}")


def _renew_histories(context: Context, last_erased: date) -> None:
    """Publish the live ranker with the users as the warehouse has them, and delete the others.

    A running API follows. Any other ranker is made again when it is asked for.
    """
    store, state = context.artifacts, read_state(context.workspace)
    in_use: list[str | None] = []
    if published := state.published:
        if holds_users(store.at("ranker", str(published.served.ranker))):
            renewed = publish_again(context, published, store.get("model", published.model))
            is_refresh_outdated = published.refresh and last_erased > published.day
            if renewed.ranker != published.ranker or is_refresh_outdated:
                published = kept_fresh(context, renewed, published)
                commit(context, state.having(published=published))
        in_use = [published.ranker, published.served.ranker]
    others = (ranker for ranker in store.of_kind("ranker") if ranker.version not in in_use)
    _delete(store, list(filter(holds_users, others)))


def _delete_recsys_results(store: ArtifactStore, last_erased: date) -> int:
    """Delete those that may hold clicks of that day or an earlier one, and return their number."""
    doomed = store.of_kind(WITH_USER_IDS)
    for clicks in list(doomed):
        with suppress(ClicklensError, KeyError):  # it is damaged, or does not say
            if date.fromisoformat(clicks.manifest["settings"][FIRST_DAY]) > last_erased:
                doomed.remove(clicks)
    return _delete(store, doomed)


def _delete(store: ArtifactStore, artifacts: list[Artifact]) -> int:
    """Delete these artifacts and all that were made from them, and return their number."""
    if not artifacts:
        return 0
    made_from: dict[str, list[Artifact]] = {}
    for artifact in store.of_every_kind():
        with suppress(ClicklensError):  # the manifest is damaged
            for name_of_input in artifact.manifest["inputs"].values():
                made_from.setdefault(name_of_input, []).append(artifact)
    for artifact in artifacts:  # the list grows
        artifacts += [each for each in made_from.get(str(artifact), []) if each not in artifacts]
    # Derived artifacts go first, each by a rename. After a kill, the rest can still be found.
    for artifact in reversed(artifacts):
        store.delete(artifact)
    return len(artifacts)
