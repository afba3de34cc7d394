-- One row per logged application, credited or not, on the day of its own timestamp.
select day, timestamp, job_id, view_id, user_id
from stored.applications
