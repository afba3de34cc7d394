-- One row per record of a file whose quoted cells hold line breaks: the line on which it starts.
create or replace temp table start_lines as
select
    line as number,
    line + coalesce(sum(multiline.breaks) over earlier, 0)::bigint as line
from numbered_records
window earlier as (order by line rows between unbounded preceding and 1 preceding)
