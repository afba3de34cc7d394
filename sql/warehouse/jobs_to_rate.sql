-- One row per changed job that needs a rating, in id order, with all that a model reads of it.
with versions as materialized (
    select job_id, text_id, industry, state, employer, posted_at, bid, extras
    from job_history
    semi join (from changed_jobs where needs_rating) using (job_id)
    where valid_from <= getvariable('last_day')
        and (valid_to is null or valid_to > getvariable('last_day'))
),

texts as (
    select text_id, title, description from window_texts semi join versions using (text_id)
)

select job_id, title, description, industry, state, employer, posted_at, bid, extras, is_active
from changed_jobs
left join versions using (job_id)
left join texts using (text_id)
where needs_rating
order by job_id
