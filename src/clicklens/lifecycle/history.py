"""monitoring.parquet: every day's measures, which the warehouse shows as `monitoring`."""

from contextlib import suppress
from dataclasses import asdict
from datetime import date, timedelta

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from clicklens.atomic import replacing
from clicklens.context import Context
from clicklens.ctr.monitoring.measure import DatedMeasure, DayMonitoring
from clicklens.errors import ClicklensError
from clicklens.lifecycle.nights import Night, read_nights
from clicklens.store.artifacts import Artifact
from clicklens.warehouse import Warehouse

_RECENT_DAYS = 90

SCHEMA = pa.schema(
    {
        "day": pa.date32(),
        **dict.fromkeys(("model", "metric", "segment"), pa.string()),
        **dict.fromkeys(("value", "low", "high"), pa.float64()),
        "alert": pa.string(),
    }
)


def recent_history(context: Context, night: Night) -> list[DatedMeasure]:
    """The measures that the night's report shows: the real runs' before it, and its own."""
    day = pc.field("day")
    earlier = _history(context).filter(
        (day > night.day - timedelta(_RECENT_DAYS)) & (day < night.day)
    )
    own = night.artifact(context, "monitoring")
    rows = earlier.sort_by("day").to_pylist() + (_rows(night.day, own).to_pylist() if own else [])
    return [DatedMeasure(**row) for row in rows]


def latest_history(context: Context) -> list[DatedMeasure]:
    """The measures that the front page shows: those of the last days that were run."""
    days = {night.day for night in read_nights(context.workspace)}
    rows = [row for row in _history(context).sort_by("day").to_pylist() if row["day"] in days]
    first = rows[-1]["day"] - timedelta(_RECENT_DAYS) if rows else date.min
    return [DatedMeasure(**row) for row in rows if row["day"] > first]


def add_to_history(context: Context, night: Night, monitoring: Artifact) -> None:
    """Replace the day's rows, unless the run is a trial. The caller holds the lock."""
    if night.is_trial:
        return
    others = _history(context).filter(pc.field("day") != night.day)
    history = pa.concat_tables([others, _rows(night.day, monitoring)]).sort_by("day")
    with replacing(context.workspace.monitoring) as draft:
        pq.write_table(history, draft)
    Warehouse.open(context).refresh_analyst_database()


def _history(context: Context) -> pa.Table:
    """The file; if it is lost or damaged, what the nights' artifacts still hold."""
    with suppress(OSError, pa.ArrowInvalid):
        return pq.read_table(context.workspace.monitoring)
    parts = [SCHEMA.empty_table()]
    for night in read_nights(context.workspace):
        with suppress(ClicklensError):
            if monitoring := night.artifact(context, "monitoring"):
                parts.append(_rows(night.day, monitoring))
    return pa.concat_tables(parts)


def _rows(day: date, monitoring: Artifact) -> pa.Table:
    found = DayMonitoring.read(monitoring)
    rows = [{"day": day, "model": found.model, **asdict(measure)} for measure in found.measures]
    return pa.Table.from_pylist(rows, SCHEMA)
