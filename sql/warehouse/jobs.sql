-- One row per job, with its latest text. text_date is null where the text has always applied.
select
    job_id, title, description, industry, state, employer, posted_at, closed_at, bid, extras,
    nullif(valid_from, date '0001-01-01') as text_date
from stored.job_history
left join stored.texts using (text_id)
where valid_to is null
