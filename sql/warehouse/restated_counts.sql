-- One row per row of counts that was extracted again later.
select day, file, part_row
from logged_counts
where extracted_at is not null
qualify rank() over (
    partition by day, job_id, position, query, period, segment, labels order by extracted_at desc
) > 1
