-- One row per user and item: the latest rating, by time and then by line. In file order.
with ratings as (
    select line, "user", item, rating, epoch_us("timestamp") as moment
    from typed_rows
),

latest as (
    select max((coalesce(moment, 0), line))[2] as line
    from ratings
    group by "user", item
)

select "user", item, rating, moment // 1000000 as "timestamp"
from ratings
semi join latest using (line)
order by line
