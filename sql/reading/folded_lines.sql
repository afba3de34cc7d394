-- One row per record of a file whose quoted cells hold line breaks: the line on which it starts.
create or replace temp table folded_lines as
select
    line as unfolded,
    line + coalesce(sum(folded.breaks) over earlier, 0)::bigint as line
from unfolded
window earlier as (order by line rows between unbounded preceding and 1 preceding)
