-- One row per pair of files that count the same thing, one of each list.
with keys as materialized (
    select distinct file, key from keyed_rows
)

select distinct least(one.file, other.file), greatest(one.file, other.file)
from (from keys where list_contains(getvariable('these_files'), file)) as one
join (from keys where list_contains(getvariable('those_files'), file)) as other
    on other.key = one.key and other.file <> one.file
