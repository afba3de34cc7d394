-- One row per row of counts, with the day that it states if its time is a midnight of any zone.
create or replace temp view stated_counts as
select
    *,
    coalesce(written_day, day_at_utc_midnight("date"), if("date" = local_day("date"), local_day("date"), null)) as stated_day,
    -- "All" and "Account total" are totals only if the sums agree.
    list_bool_or(list_transform(
        [job_id] || map_values(extras),
        lambda cell: is_total(cell) or regexp_matches(cell, '(?i)^\(?(all|alle|overall)\b|\btotals?$')
    )) as is_labelled
from typed_rows
