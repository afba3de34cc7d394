-- One row per rebuilt day: its totals, and two digests that no order of rows can change.
with hashed as (
    select day, views, clicks, same_day_clicks, hash(job_id, position, query, views) as seen
    from built_exposures
    where views > 0
)

select
    day,
    sum(views) as views,
    sum(clicks) as clicks,
    sum(clicks - same_day_clicks) as late_clicks,
    printf('%016x', bit_xor(hash(hash(seen, clicks)))) as digest,
    printf('%016x', bit_xor(hash(hash(seen, same_day_clicks)))) as same_day_digest
from hashed
group by day
