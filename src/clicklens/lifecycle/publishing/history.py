"""monitoring.parquet: the measures of each recorded night, shown as the relation `monitoring`.

The file outlives the monitoring artifacts, which are pruned. Its footer says which artifact each
day's rows came from, so only the days that have changed are read again.
"""

import json
from contextlib import suppress
from dataclasses import asdict
from datetime import date, timedelta

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from clicklens.context import Context
from clicklens.ctr.monitoring.measure import DatedMeasure, DayMonitoring
from clicklens.errors import ClicklensError
from clicklens.lifecycle.state.record import State
from clicklens.store.artifacts import Artifact

_RECENT_DAYS = 90
_VERSIONS_KEY = b"clicklens.monitoring"
_SCHEMA = pa.schema(
    {
        "day": pa.date32(),
        **dict.fromkeys(("model", "metric", "segment"), pa.string()),
        **dict.fromkeys(("value", "low", "high"), pa.float64()),
        "alert": pa.string(),
    }
)


def recent_history(context: Context, state: State, last: date) -> list[DatedMeasure]:
    """The measures of the real runs of the days that lead up to `last`."""
    history, day = new_history_table(context, state) or _read(context), pc.field("day")
    recent = history.filter((day > last - timedelta(_RECENT_DAYS)) & (day <= last))
    return [DatedMeasure(**row) for row in recent.to_pylist()]


def measures_in(monitoring: Artifact) -> list[DatedMeasure]:
    found = DayMonitoring.read(monitoring)
    return [DatedMeasure(**asdict(one), day=found.day, model=found.model) for one in found.measures]


def new_history_table(context: Context, state: State) -> pa.Table | None:
    """What the file should hold, or None if it needs no change."""
    history = _read(context)
    versions = json.loads((history.schema.metadata or {}).get(_VERSIONS_KEY, "{}"))
    changed = {}
    for day, night in state.nights.items():
        if night.monitoring and night.monitoring != versions.get(str(day)):
            with suppress(ClicklensError):  # the artifact is pruned, so the day keeps its rows
                changed[day] = measures_in(context.artifacts.get("monitoring", night.monitoring))
                versions[str(day)] = night.monitoring
    if not changed:
        return None
    rows = [asdict(measure) for measures in changed.values() for measure in measures]
    kept = history.filter(~pc.field("day").isin([*changed]))
    table = pa.concat_tables([kept, pa.Table.from_pylist(rows, _SCHEMA)]).sort_by("day")
    return table.replace_schema_metadata({_VERSIONS_KEY: json.dumps(versions)})


def _read(context: Context) -> pa.Table:
    try:
        return pq.ParquetFile(context.workspace.monitoring).read()
    except (OSError, pa.ArrowInvalid):
        return _SCHEMA.empty_table()
