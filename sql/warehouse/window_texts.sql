-- One row per distinct text of the window's jobs.
select text_id, title, description
from stored_texts
semi join window_versions using (text_id)
