"""The nightly export of the jobs that each user may like."""

import pyarrow as pa

from clicklens.console import note, progress_bar
from clicklens.context import Context
from clicklens.lifecycle.days.users import days_of_users
from clicklens.lifecycle.days.windows import WindowBounds
from clicklens.lifecycle.publishing.lists_file import source_of_lists, write_lists
from clicklens.lifecycle.state.record import Publication
from clicklens.lifecycle.state.storage import read_state
from clicklens.serving.loading import ranker_in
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
        published, days = read_state(workspace).published, None
        if published and limits.max_users:
            warehouse = Warehouse.open(context)
            bounds = WindowBounds.of(warehouse, published.day, published.window_days)
            days = days_of_users(warehouse, bounds)
        if not (published and days):
            write_lists(workspace, None)
            return
        source = digest([published.served.ranker, limits.model_dump()])
        if source_of_lists(workspace) == source:
            return
        with user_views(warehouse, days, published.day) as connection:
            latest = connection.sql(query("ctr/latest_users")).limit(limits.max_users)
            users = latest.to_arrow_table()
        write_lists(workspace, _lists(context, published, users) if users else None, source)
        if users and (count := users["users"][0].as_py()) > limits.max_users:
            note(
                f"Of {count:,} users, the {limits.max_users:,} who were seen last have "
                "a list of jobs. To export more, raise recommendations.max_users."
            )


@one_blas_thread()
def _lists(context: Context, published: Publication, users: pa.Table) -> pa.Table:
    lists, length = ranker_in(context).lists, context.settings.recommendations.length
    parts = [_SCHEMA.empty_table().append_column("user", pa.array([], pa.int64()))]
    with progress_bar("Lists of jobs") as progress:
        for part in lists.of_users(users["user_id"].to_pylist(), length, _OF_ADS):
            progress(part["user"][-1].as_py(), len(users))
            parts.append(part)
    ads = pa.concat_tables(parts, promote_options="permissive").sort_by("user")
    own = users.take(ads["user"])
    columns = {name: (own if name in own.column_names else ads)[name] for name in _SCHEMA.names}
    shared = {"model": published.model, "day": published.day}
    return pa.table(
        columns | {name: pa.repeat(one, len(ads)) for name, one in shared.items()}
    ).cast(_SCHEMA)
