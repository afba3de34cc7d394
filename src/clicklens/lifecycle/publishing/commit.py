"""Change the record of state, together with the files that are derived from it."""

from contextlib import ExitStack

import pyarrow.parquet as pq

from clicklens.atomic import replacing
from clicklens.context import Context
from clicklens.lifecycle.publishing.history import new_history_table
from clicklens.lifecycle.publishing.lists_file import write_lists
from clicklens.lifecycle.publishing.rankers import drop_refreshed_rankers, holds_users
from clicklens.lifecycle.publishing.scores_file import new_scores_table
from clicklens.lifecycle.state.record import State
from clicklens.lifecycle.state.storage import read_state, write_state
from clicklens.warehouse import Warehouse


def commit(context: Context, state: State) -> None:
    """The caller holds the lock.

    The derived files are drafted first, so a failure changes nothing. They are renamed into place
    just after the record. If a kill comes in between, the next commit replaces them.
    """
    workspace = context.workspace
    scores, history = new_scores_table(context, state.published), new_history_table(context, state)
    with ExitStack() as drafts:
        for path, table in ((workspace.monitoring, history), (workspace.latest_scores, scores)):
            if table is not None:
                pq.write_table(table, drafts.enter_context(replacing(path)))
        write_state(workspace, state)
    if published := state.published:
        store, served = context.artifacts, published.served.ranker
        drop_refreshed_rankers(store, but=served)
        # A trial that switches personalisation off goes on serving users, and deletes nothing.
        is_off = not context.settings.personalisation.enabled
        if is_off and not holds_users(store.at("ranker", str(served))):
            write_lists(workspace, None)
            for ranker in filter(holds_users, store.of_kind("ranker")):
                store.delete(ranker)
    if history is not None:
        Warehouse.open(context).refresh_analyst_database()


def restore_derived_files(context: Context) -> None:
    """Replace any that is lost or outdated. If another command is writing, that one will do it."""
    with context.workspace.lock_if_free() as is_locked:
        if is_locked:
            commit(context, read_state(context.workspace))
