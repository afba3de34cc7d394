"""The refreshed ranker: the night's own files, and an overlay with all that has happened since.

The overlay is always made from the warehouse, against the night's ranker and never against an
earlier overlay. So it depends on what is loaded, and not on when refreshes ran.
"""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from clicklens.console import warn
from clicklens.context import Context
from clicklens.ctr.data.aggregates import counts_by_position
from clicklens.ctr.data.jobs import Jobs
from clicklens.ctr.packing import pack_for_mapping
from clicklens.ctr.search.users.histories import Histories
from clicklens.ctr.search.users.logs import gather_histories
from clicklens.errors import ClicklensError
from clicklens.lifecycle.days.exclusions import suspect_days, unusable_days
from clicklens.lifecycle.days.users import days_of_users
from clicklens.lifecycle.days.windows import WindowBounds
from clicklens.lifecycle.publishing.applications import (
    applications_digest,
    gather_applicants,
    read_applications,
)
from clicklens.lifecycle.publishing.rankers import (
    LATER_APPLICANTS,
    LATER_USERS,
    NIGHT,
    OVERLAY,
    map_index,
)
from clicklens.lifecycle.state.record import Publication, Refresh
from clicklens.lifecycle.stored import score_jobs
from clicklens.lifecycle.versions import recipe_of
from clicklens.ranking.ad_index import AdIndex
from clicklens.ranking.refreshing import ids_by_number, with_changes, with_clicks
from clicklens.sql import batches
from clicklens.store.artifacts import Artifact, Recipe, digest
from clicklens.warehouse import Warehouse
from clicklens.warehouse.changes import JobChanges, board_day, job_changes, user_views_since
from clicklens.warehouse.days.users import users_digest

_BATCH = 500_000  # rows


def kept_fresh(context: Context, new: Publication, old: Publication | None) -> Publication:
    """`new`, refreshed if `old` was. A fault in that must stop no night, rollback or erasure."""
    if old and old.refresh:
        try:
            return refreshed(context, new, min(new.jobs, old.refresh.jobs))
        except ClicklensError as error:
            warn(f"The board is published as it stood on {new.day}, and not refreshed. {error}")
    return new.model_copy(update={"refresh": None})


def refreshed(context: Context, published: Publication, jobs_before: int) -> Publication:
    """The same night, on the board as it stands. It takes effect only when it is committed."""
    store, warehouse = context.artifacts, Warehouse.open(context)
    night, bounds = store.get("ranker", str(published.ranker)), days_since(warehouse, published.day)
    applied = read_applications(warehouse, bounds.day, published.features, after=published.day)
    recipe = _recipe(warehouse, night, bounds, applied)
    is_current = published.refresh and published.refresh.ranker == recipe.version
    if is_current and store.at("ranker", recipe.version).is_whole():
        return published

    features = store.get("features", published.features)
    night_jobs = store.input_of(features, "filtered").file("jobs.parquet")
    with bounds.open(warehouse) as window, ThreadPoolExecutor(1) as beside:
        first_posted = published.day - timedelta(published.window_days - 1)
        changes = job_changes(warehouse, window, night_jobs, first_posted)
        if bounds.day == published.day and not len(changes.changed):
            return published.model_copy(update={"refresh": None})
        counts = _count(changes)
        jobs = published.jobs + counts["new"] - counts["closed"]
        _require_most_jobs(context, jobs, jobs_before)
        of_night = map_index(night)
        index = _changed(context, of_night, bounds.day, changes)
        ids = ids_by_number(index)
        users = beside.submit(_histories, warehouse, published, bounds, index, ids)
        numbered = pa.table({"job": np.arange(len(ids), dtype=np.int32), "job_id": ids})
        record = counts_by_position(window, numbered)
        rows = batches(window, "ctr/numbered_searches", _BATCH) if index.search_model else ()
        overlay = with_clicks(index, record, rows)

    def write(folder: Path) -> None:
        pack_for_mapping(overlay, folder, OVERLAY)
        if histories := users.result():
            pack_for_mapping(histories, folder, LATER_USERS)
        if applied:
            applicants = gather_applicants(warehouse, applied, published.features)
            pack_for_mapping(applicants, folder, LATER_APPLICANTS)
        scores = _scores(context, published, of_night, of_night.under(overlay))
        pq.write_table(scores, folder / "scores.parquet")

    refresh = Refresh(
        ranker=store.produce(recipe, write, extending=night).version,
        day=bounds.day,
        jobs=jobs,
        **counts,
        views=int(record.views.sum()),
        clicks=int(record.clicks.sum()),
        at=datetime.now(UTC),
    )
    return published.model_copy(update={"refresh": refresh})


def days_since(warehouse: Warehouse, night: date) -> WindowBounds:
    """The days after the night, up to the board's."""
    day = board_day(warehouse, night)
    return WindowBounds(day, (day - night).days, tuple(uncounted_days(warehouse, night, day)))


def uncounted_days(warehouse: Warehouse, night: date, last: date) -> dict[date, str]:
    """The days whose views a refresh leaves out, with the reason.

    These are the days that a run would keep out, except for a high click rate: a part of a day may
    well have one.
    """
    first = night + timedelta(1)
    low = {
        day: f"its tracking looks broken ({fault})"
        for day, fault in suspect_days(warehouse, first, last).items()
        if fault.traffic.rate < fault.usual_rate
    }
    return dict(sorted((low | unusable_days(warehouse, first, last)).items()))


def _recipe(
    warehouse: Warehouse, night: Artifact, bounds: WindowBounds, applied: pa.Table | None
) -> Recipe:
    catalog, days = warehouse.catalog, warehouse.days()
    later = [day for day in days if 0 <= (bounds.day - day).days < bounds.window_days]
    parts = [part.sha256 for part in (*catalog.history(), *catalog.exposures(later))]
    users = users_digest(warehouse, days_of_users(warehouse, bounds), bounds.day)
    inputs: dict[str, Artifact | str] = {
        "model": night.manifest["inputs"]["model"],
        NIGHT: night,
        "rows": digest(
            [bounds.day, bounds.excluded, parts, users, applied and applications_digest(applied)]
        ),
    }
    return recipe_of("ranker", inputs, night.manifest["settings"])


def _count(changes: JobChanges) -> dict[str, int]:
    was, now = (changes.changed[name].to_numpy() for name in ("was_open", "is_active"))
    kinds = {"new": now & ~was, "edited": now & was, "closed": was & ~now}
    return {name: int(is_so.sum()) for name, is_so in kinds.items()}


def _require_most_jobs(context: Context, jobs: int, before: int) -> None:
    if jobs < (1 - context.settings.publishing.max_loss) * before:
        raise ClicklensError(
            f"The refresh is held back: it leaves {jobs:,} open jobs of {before:,}. Check the jobs "
            "files. If the jobs are really gone, run "
            "`clicklens refresh --set publishing.max_loss=1`."
        )


def _changed(context: Context, night: AdIndex, day: date, changes: JobChanges) -> AdIndex:
    rows = changes.to_rate
    jobs = Jobs.of(rows, context.workspace.cache) if len(rows) else None
    closed = changes.changed.filter(~pc.field("needs_rating"))["job"].to_numpy()
    return with_changes(night, day, jobs, rows["is_active"].to_numpy(), closed)


def _histories(
    warehouse: Warehouse,
    published: Publication,
    bounds: WindowBounds,
    index: AdIndex,
    ids: pa.ChunkedArray,
) -> Histories | None:
    model = index.search_model
    if not (model and model.users and warehouse.context.settings.personalisation.enabled):
        return None
    days, zone = days_of_users(warehouse, bounds), ZoneInfo(warehouse.timezone)
    midnight = datetime.combine(published.day + timedelta(1), time(), zone)
    with user_views_since(warehouse, published.day, days, bounds.day) as connection:
        histories = gather_histories(connection, ids, published.features, midnight.timestamp())
    return histories if len(histories.events) else None


def _scores(context: Context, published: Publication, night: AdIndex, index: AdIndex) -> pa.Table:
    """The night's scores file, for the ads that are active now."""
    overlay = index.overlay
    assert overlay
    model = context.artifacts.get("model", published.model)
    features = context.artifacts.get("features", published.features)
    before = score_jobs(context, model, features, published.day).file("scores.parquet")
    ctr = np.zeros(len(overlay.latest))
    ctr[np.flatnonzero(night.board.is_active)] = pq.read_table(before, columns=["ctr"])["ctr"]
    if overlay.ads and overlay.ads.jobs:
        ctr[len(night.board) :] = night.ad_model.predict(overlay.ads.jobs)

    def total(name: str) -> pa.Array:
        old, new = (getattr(one, name).sum(axis=1)[:-1] for one in (night.record, overlay.record))
        return (np.bincount(overlay.latest[: len(old)], old, len(new)) + new).astype(np.int64)

    scores = {
        "job_id": index.job_ids,
        "ctr": ctr,
        "adjusted_ctr": overlay.adjusted_ctr,
        "views": total("views"),
        "clicks": total("clicks"),
        "model": pa.repeat(published.model, len(ctr)),
        "day": pa.repeat(date.fromordinal(overlay.day), len(ctr)),
    }
    return pa.table(scores).filter(overlay.is_active).sort_by("job_id")
