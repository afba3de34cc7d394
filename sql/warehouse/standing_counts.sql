-- One row per row of counts that counts.
select day, job_id, position, query, context, views, clicks, export
from logged_counts
anti join restated_counts using (day, source, part_row)
join count_files using (source)
