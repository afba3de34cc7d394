# Seeds every shuffle and every random start.
seed: 0
# The zone whose midnight ends a day. The first ingest fixes it for the workspace.
timezone: UTC
# A run for a day reads that day and the days before it, this many in all.
window_days: 28
# What DuckDB may hold in memory before it spills to the workspace's tmp/ folder.
memory_limit: 1500MB
# The most threads that a computation uses; null for every core.
threads: null
