-- One row per text of the window that has yet to be tokenised.
select
    text_id,
    title,
    description
from window_texts
semi join wanted_texts using (text_id)
