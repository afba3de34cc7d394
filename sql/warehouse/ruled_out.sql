-- One row per rebuilt day on which a rule chose between files, or found a flood.
with findings as (
    select day, count(*) as overridden
    from logged_views
    semi join logged_counts using (day, job_id)
    anti join duplicate_views using (day, file, part_row)
    group by day

    union all by name

    select day, 1 as combined
    from standing_counts
    group by day, job_id
    having min(file) < max(file)

    union all by name

    select day, count(distinct actor) as flood_users
    from floods
    group by day
)

select
    day,
    coalesce(sum(overridden), 0) as overridden,
    count(combined) as combined,
    coalesce(sum(flood_users), 0) as flood_users
from findings
group by day
