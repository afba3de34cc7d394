-- One row per row of counts that was extracted again later. Files that are declared to add up do not
-- restate one another.
select day, file, part_row
from logged_counts
where extracted_at is not null
qualify rank() over (
    partition by day, job_id, position, query, coalesce(period, 0), segment, labels,
        if(list_contains(getvariable('added_files')::bigint[], file), file, null)
    order by extracted_at desc
) > 1
