-- One row per file of counts: the fields that it fills, and whether it has any time but midnight.
-- A file of midnights counts either the first hour or the whole day. It is the day's total, and so
-- has no period, if it has at least the views of several other hours together, for each of their jobs.
with hours as (
    select day, job_id, sum(views) as views, min(period) as first_period, max(period) as last_period
    from logged_counts
    where period > 0
    group by day, job_id
),

midnights as (
    select file, day, job_id, sum(views) as views
    from logged_counts
    where file in (select file from logged_counts group by file having max(period) = 0)
    group by all
),

day_totals as (
    select file
    from (select distinct file, day from midnights)
    join hours using (day)
    left join midnights using (file, day, job_id)
    group by file, day
    having min(first_period) < max(last_period) and bool_and(coalesce(midnights.views, 0) >= hours.views)
)

select
    file,
    list_filter(
        [
            if(count(position) > 0, 'position', null),
            if(count(query) > 0, 'query', null),
            if(count(period) > 0 and file not in (from day_totals), 'period', null),
            if(count(extracted_at) > 0, 'extracted_at', null)
        ],
        lambda name: name is not null
    ),
    (max(period) > 0) is true
from logged_counts
group by file
