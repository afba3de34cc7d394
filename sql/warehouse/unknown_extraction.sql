-- At most one row: another column of the counts just read that holds dates or times, and is all that
-- tells some rows apart. They may be one count, fetched twice.
with times as (
    select * exclude (cell), cell.key as name, cell.value as time
    from (select *, unnest(map_entries(extras)) as cell from count_part)
    where regexp_matches(cell.value, '^\d{1,4}[-/.]\d{1,2}[-/.]\d{2,4}|^1\d{9}(\d{3})?$')
)

select name
from times
group by day, job_id, position, query, period, segment, labels, name
having min(time) < max(time)
order by name
limit 1
