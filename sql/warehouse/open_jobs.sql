-- One row per active job of the window that is not known to have closed by today.
select job_id
from window_versions
anti join (from job_history where valid_to is null and closed_at <= $today) using (job_id)
where is_active
