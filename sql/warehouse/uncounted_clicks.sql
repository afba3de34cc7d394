-- One row per day: the logged clicks that count for nothing, by cause.
with causes as (
    select view.day as day, count(*) - count(distinct view) as repeats, 0 as orphans, 0 as capped
    from matched_clicks
    where view is not null
    group by view.day

    union all

    select day, 0, count(*), 0
    from matched_clicks
    where view is null
    group by day

    union all

    -- A loose click is no orphan. It is capped, unless a view was found for it.
    select day, sum(logged - 1), -sum(logged), count(*)
    from loose_clicks
    group by day

    union all

    select day, 0, 0, -count(*)
    from inferred_clicks
    where is_clicked
    group by day
)

select day, sum(repeats) as repeats, sum(orphans) as orphans, sum(capped) as capped
from causes
group by day
