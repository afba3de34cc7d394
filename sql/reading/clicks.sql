-- One row per click of the file just read.
select line, local_day("timestamp") as day, "timestamp", job_id, view_id, search_id, user_id, retry_id
from typed_rows
