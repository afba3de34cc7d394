-- One row: what the rules for counts do to the file just read.
select
    count(*) filter (is_total) as totals,
    min(line, $shown) filter (is_total) as total_lines,
    count(*) filter (clicks > views and not is_total) as capped,
    min(line, $shown) filter (clicks > views and not is_total) as capped_lines,
    count(*) filter (applications > least(clicks, views) and not is_total) as overfull,
    min(line, $shown) filter (applications > least(clicks, views) and not is_total) as overfull_lines,
    bool_and(stated_day is not null) as are_midnights,
    count(*) filter (stated_day <> local_day("date") and not is_total) as moved
from (select *, line in (from total_rows) as is_total from stated_counts)
