-- One row per older file: how much of it the newer files tell again, and how their times relate.
with older as (
    select source, key, count(*) as rows, min(moment) as first, max(moment) as last
    from older_keys
    group by source, key
),

newer as (
    select key, count(*) as rows from newer_keys group by key
)

select
    source,
    sum(older.rows) as rows,
    sum(least(older.rows, coalesce(newer.rows, 0))) as retold,
    min(first) as first,
    max(last) as last,
    (select quantile_disc(moment, 0.5) from newer_keys) as newer_middle
from older
left join newer using (key)
group by source
