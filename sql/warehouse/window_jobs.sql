-- One row per job that is active or has exposures in the window, with its text on the last day.
select window_versions.* exclude (fingerprint), title, description
from window_versions
left join window_texts using (text_id)
