-- One row per row of counts that counts.
select day, job_id, position, query, context, views, clicks, applications, file
from logged_counts
anti join restated_counts using (day, file, part_row)
