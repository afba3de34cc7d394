"""Users' views from the warehouse: everyone's for the histories, and a sample's to learn from.

The connection must offer the relation `user_views`.
"""

from dataclasses import replace

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection, DuckDBPyRelation

from clicklens.ctr.arrays import Ints, Mask
from clicklens.ctr.data.record import DEEPEST_POSITION
from clicklens.ctr.search.users.histories import Histories
from clicklens.ctr.search.users.pasts import APPLIED, CLICKED, MOST_EVENTS, PASSED, Events
from clicklens.ctr.text.words import Keys
from clicklens.sql import query

SAMPLE_VIEWS = 200_000
# An id with more views than all three of these stands for many people.
_SHARED_VIEWS, _SHARED_SHARE, _SHARED_TIMES_MEDIAN = 1_000, 0.02, 50
_OF_EVENTS = "user, shown_at, position, job, clicked, applied_at"


def sample_users(connection: DuckDBPyConnection, job_ids: pa.ChunkedArray, views: int) -> pa.Table:
    """The rows of sql/ctr/user_views.sql, for enough users to give about `SAMPLE_VIEWS`."""
    rows = _rows(connection, job_ids, "", -(-views // SAMPLE_VIEWS)).order("all").to_arrow_table()
    return rows.filter(_is_of_one_person(rows["user"].to_numpy()))


def gather_histories(
    connection: DuckDBPyConnection, job_ids: pa.ChunkedArray, salt: str, since: float = 0
) -> Histories:
    """The events from the time `since` on. Each one's ad is a row of `job_ids`."""
    events, owner = events_of(
        _rows(connection, job_ids, salt, 1).select(_OF_EVENTS).to_arrow_table()
    )
    is_recent = events.time >= since
    # Rounded up, so that no event comes to seem earlier than the view that it belongs to.
    events = replace(events, time=np.ceil(events.time).astype(np.uint32))
    order = _by_user_and_time(events, owner)
    owner = owner[order]
    starts = _distinct(owner)[1]
    is_latest = np.arange(len(owner)) >= starts[1:].repeat(np.diff(starts)) - MOST_EVENTS
    is_kept = is_latest & _is_of_one_person(owner) & is_recent[order]
    return Histories(salt, *_distinct(owner[is_kept]), events.take(order[is_kept]))


def events_of(rows: pa.Table) -> tuple[Events, Keys]:
    """The views and then the applications of some rows, and each one's user."""
    user, ad, shown_at, applied_at, is_clicked = (
        rows[name].to_numpy() for name in ("user", "job", "shown_at", "applied_at", "clicked")
    )
    position = rows["position"].to_numpy().clip(max=DEEPEST_POSITION).astype(np.uint8)
    views = Events(ad, shown_at, position, np.where(is_clicked, CLICKED, PASSED).astype(np.uint8))
    applied = np.flatnonzero(~np.isnan(applied_at))
    kinds = np.full(len(applied), APPLIED, np.uint8)
    applications = Events(ad[applied], applied_at[applied], position[applied], kinds)
    return Events.concatenate([views, applications]), np.append(user, user[applied])


def _rows(
    connection: DuckDBPyConnection, job_ids: pa.ChunkedArray, salt: str, step: int
) -> DuckDBPyRelation:
    numbered = pa.table({"job": np.arange(len(job_ids), dtype=np.int32), "job_id": job_ids})
    connection.register("numbered_jobs", numbered)
    connection.execute(query("warehouse/md5_64"))
    for name, value in {"salt": salt, "step": max(step, 1)}.items():
        connection.execute(f"set variable {name} = $value", {"value": value})
    return connection.sql(query("ctr/user_views"))


def _by_user_and_time(events: Events, owner: Keys) -> Ints:
    """The order of the events, whichever order they came in. Their times are whole seconds."""
    ad, time, position, kind = events.fields
    others = (ad.astype(np.uint32) << 8 | position) << 2 | kind  # only to break ties
    by_time = (time.astype(np.uint64) << 32 | others).argsort()
    users = pa.array(owner).dictionary_encode()
    ranks = users.dictionary.to_numpy().argsort().argsort()[users.indices.to_numpy()[by_time]]
    # Sorting one array of integers is several times as fast as sorting rows by two.
    order: Ints = by_time[np.sort(ranks << 32 | np.arange(len(ranks))) & (2**32 - 1)]
    return order


def _distinct(user: Keys) -> tuple[Keys, Ints]:
    """Of sorted rows: the users, and where each one's rows start and the last one's end."""
    starts = np.flatnonzero(np.append(len(user) > 0, user[1:] != user[:-1]))
    return user[starts], np.append(starts, len(user))


def _is_of_one_person(user: Keys) -> Mask:
    views = np.diff(_distinct(user)[1])
    usual = np.median(views) if len(views) else 0
    most = max(_SHARED_VIEWS, _SHARED_SHARE * len(user), _SHARED_TIMES_MEDIAN * usual)
    return np.repeat(views <= most, views)
