"""The nightly export of the jobs that each user may like."""

from typing import Any

import pyarrow as pa

from clicklens.console import note, progress_bar
from clicklens.context import Context
from clicklens.lifecycle.days.users import days_of_users
from clicklens.lifecycle.days.windows import WindowBounds
from clicklens.lifecycle.publishing.lists_file import source_of_lists, write_lists
from clicklens.lifecycle.state.record import Publication
from clicklens.lifecycle.state.storage import read_state
from clicklens.serving.loading import find_ranker, open_ranker
from clicklens.sql import query
from clicklens.store.artifacts import digest
from clicklens.tasks.step import step
from clicklens.threads import one_blas_thread
from clicklens.warehouse import Warehouse
from clicklens.warehouse.days.users import user_views

_OF_ADS = ("job_id", "title", "click_chance", "application_chance", "score")
_SCHEMA = pa.schema(
    {
        "user_id": pa.string(),
        "rank": pa.int32(),
        **{name: pa.string() for name in _OF_ADS[:2]},
        **{name: pa.float64() for name in _OF_ADS[2:]},
        "last_seen": pa.date32(),
        "model": pa.string(),
        "day": pa.date32(),
    }
)


@step
def export_lists(context: Context) -> None:
    """Bring the file up to date with the published ranker. No user's id reaches Prefect."""
    workspace, limits = context.workspace, context.settings.recommendations
    with workspace.lock():  # so that `forget` comes before this, or after it
        published = read_state(workspace).published
        users = _latest_users(context, published) if published and limits.max_users else None
        if not (published and users):
            write_lists(workspace, None)
            return
        source = digest([published.ranker, limits.model_dump()])
        if source_of_lists(workspace) != source:
            write_lists(workspace, _lists(context, published, users[: limits.max_users]), source)
            if len(users) > limits.max_users:
                note(
                    f"Of {len(users):,} users, the {limits.max_users:,} who were seen last have "
                    "a list of jobs. To export more, raise recommendations.max_users."
                )


def _latest_users(context: Context, published: Publication) -> pa.Table | None:
    warehouse = Warehouse.open(context)
    bounds = WindowBounds.of(warehouse, published.day, published.window_days)
    if not (days := days_of_users(warehouse, bounds)):
        return None
    with user_views(warehouse, days, published.day) as connection:
        return connection.sql(query("ctr/latest_users")).to_arrow_table()


@one_blas_thread()
def _lists(context: Context, published: Publication, users: pa.Table) -> pa.Table:
    ranker, length = (
        open_ranker(context, find_ranker(context)),
        context.settings.recommendations.length,
    )
    shared = {"model": published.model, "day": published.day}
    rows: list[dict[str, Any]] = []
    with progress_bar("Lists of jobs") as progress:
        for done, user in enumerate(users.to_pylist()):
            progress(done, len(users))
            ads = ranker.lists.of_user(user["user_id"], None, {}, length).rows(_OF_ADS)
            rows += [user | shared | ad | {"rank": rank} for rank, ad in enumerate(ads, 1)]
    return pa.Table.from_pylist(rows, _SCHEMA)
