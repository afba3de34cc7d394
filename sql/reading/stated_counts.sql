-- One row per row of counts, with the day that it states if its time is a midnight of any zone.
create or replace temp view stated_counts as
select
    *,
    coalesce(written_day, day_at_utc_midnight("date"), if("date" = local_day("date"), local_day("date"), null)) as stated_day
from typed_rows
