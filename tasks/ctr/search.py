"""From the window's searches and the ad model to the search model, validated on its last days."""

from hashlib import sha256
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from clicklens.context import Context
from clicklens.ctr.ad.model.parts import part_names
from clicklens.ctr.data.funnel import Funnel
from clicklens.ctr.search.model.features import ScoredAds
from clicklens.ctr.search.training.logs import gather_searches
from clicklens.ctr.search.training.trainer import train_search_model
from clicklens.ctr.search.users.logs import sample_users
from clicklens.lifecycle.days.users import days_of_users
from clicklens.lifecycle.days.windows import PreparedWindow
from clicklens.lifecycle.measuring.applications import outages_in, without_outages
from clicklens.lifecycle.steps import produce
from clicklens.lifecycle.stored import (
    HELD_OUT_SEARCHES,
    SHIFTS,
    load_ad_model,
    load_window,
    predict_window,
)
from clicklens.store.artifacts import Artifact
from clicklens.tasks.step import step
from clicklens.warehouse import Warehouse
from clicklens.warehouse.days.users import user_views
from clicklens.warehouse.loading.context_columns import context_names


def has_searches(context: Context, prepared: PreparedWindow) -> bool:
    """Whether the window has enough clicks, and anything that only a search model can use."""
    settings, warehouse, bounds = context.settings, Warehouse.open(context), prepared.bounds
    if (
        not settings.search.enabled
        or Funnel.read(prepared.filtered).clicks < settings.search.min_clicks
    ):
        return False
    built = [warehouse.catalog.days[day] for day in bounds.days(warehouse)]
    return bool(
        load_window(context, prepared.features).record.queries
        or any(day.context_digests.keys() & context_names(settings) for day in built)
        or days_of_users(warehouse, bounds)
        or "applications" in prepared.snapshot.read_json("snapshot.json")["digests"]
    )


@step
def fit_search(
    context: Context, prepared: PreparedWindow, ad_fit: Artifact, users: pa.Table | None
) -> Artifact:
    """The search model and its summary. `users` is the window's `sample_of_users`."""
    names = context_names(context.settings)
    outages = sorted(outages_in(Warehouse.open(context), prepared.bounds))

    def write(folder: Path, context: Context) -> None:
        settings, window = context.settings, load_window(context, prepared.features)
        with prepared.bounds.open(Warehouse.open(context)) as connection:
            logs = without_outages(
                gather_searches(connection, window.jobs.ids, settings.search), outages
            )
        ad_model, shifts = load_ad_model(ad_fit), np.load(ad_fit.file(SHIFTS))
        parts = predict_window(context, ad_fit, prepared.features)
        scored = ScoredAds(window.jobs, part_names(ad_model), parts, shifts)
        trained = train_search_model(scored, ad_model.position, logs, users, names, settings)
        trained.model.save(folder)
        trained.summary.write(folder)
        pq.write_table(trained.held_out, folder / HELD_OUT_SEARCHES)

    inputs = {"features": prepared.features, "ad-fit": ad_fit}
    return produce(
        context,
        "search",
        inputs,
        write,
        context_columns=names,
        users=_digest(users),
        outages=outages,
    )


def sample_of_users(context: Context, prepared: PreparedWindow) -> pa.Table | None:
    warehouse = Warehouse.open(context)
    if not (days := days_of_users(warehouse, prepared.bounds)):
        return None
    ids, views = load_window(context, prepared.features).jobs.ids, sum(days.values())
    with user_views(warehouse, days, prepared.bounds.day, with_floods=False) as connection:
        return sample_users(connection, ids, views)


def _digest(users: pa.Table | None) -> str:
    """Of the rows, so that the version does not depend on which files brought them."""
    names = ("user", "shown_at", "job", "clicked", "applied_at")
    columns = [users[name].to_numpy() for name in names] if users else []
    return sha256(b"".join(column.tobytes() for column in columns)).hexdigest()[:16]
