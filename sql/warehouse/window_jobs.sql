-- One row per job that is active or has exposures in the window, with its text on the last day.
select
    job_id, text_id, title, description, industry, state, employer, posted_at, bid, extras, is_active
from window_versions
left join window_texts using (text_id)
