-- One row per user and item with a positive count: its rows' counts, 1 where there is none, and
-- its latest time. In file order. The counts are in the column `count`, or were read as `rating`.
with counted as (
    select line, "user", item, "timestamp", coalesce(columns('^(count|rating)$'), 1) as uses
    from typed_rows
)

select
    "user",
    item,
    sum(uses order by line) as count,
    epoch_us(max("timestamp")) // 1000000 as "timestamp",
    count(*) as row_count
from counted
where uses > 0
group by "user", item
order by min(line)
