"""Simulated logs for the benchmarks, written once, and the bare copy that they are timed against.

Logs are kept in $CLICKLENS_BENCH_DATA, by default a folder in the system's temporary directory.
"""

import hashlib
import os
import tempfile
from pathlib import Path

import duckdb
from filelock import FileLock

from clicklens.ctr import simulator
from clicklens.ctr.simulator import Scenario, write_logs

JOBS = 1_000_000
VIEWS_PER_JOB = 10
CACHE = Path(os.environ.get("CLICKLENS_BENCH_DATA", f"{tempfile.gettempdir()}/clicklens-bench"))


def large_day(scale: float = 1.0, days: int = 1) -> Path:
    """A folder of logs with 1,000,000 open jobs and 10,000,000 views a day, times `scale`."""
    scenario = Scenario(days=days, jobs=round(JOBS * scale), mean_views=VIEWS_PER_JOB)
    root = CACHE / _digest(scenario)
    root.mkdir(parents=True, exist_ok=True)
    with FileLock(root / ".lock"):
        if not (root / "complete").exists():
            write_logs(scenario, root)
            (root / "complete").touch()
    return root / "logs"


def bare_copy(logs: Path) -> None:
    """Copy each file to Parquet with DuckDB's defaults: the least that any loader must do."""
    with tempfile.TemporaryDirectory() as folder, duckdb.connect() as connection:
        connection.execute("set enable_progress_bar = false")
        for path in sorted(logs.glob("*.csv")):
            connection.read_csv(str(path)).write_parquet(f"{folder}/{path.stem}.parquet")


def _digest(scenario: Scenario) -> str:
    """Changes with the scenario and with the simulator, so that no stale logs are used."""
    digest = hashlib.sha256(scenario.model_dump_json().encode())
    for source in sorted(Path(simulator.__file__).parent.glob("*.*")):
        digest.update(source.read_bytes())
    return f"{scenario.jobs}-jobs-{scenario.days}-days-{digest.hexdigest()[:8]}"
