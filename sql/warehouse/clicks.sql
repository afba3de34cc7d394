-- One row per logged click, repeats and orphans included, on the day of its own timestamp.
select day, timestamp, job_id, view_id, user_id
from stored.clicks
