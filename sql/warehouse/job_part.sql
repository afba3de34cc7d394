-- One row per row of a jobs file, without its text. MD5 gives a text one id in every release.
with identified as (
    select *, md5_number_lower(concat(title, chr(31), description)) as text_id
    from log_rows
)

select
    job_id,
    coalesce(day, date '0001-01-01') as day,
    line,
    text_id,
    industry,
    state,
    employer,
    posted_at,
    timestamp as updated_at,
    closed_at,
    bid,
    extras,
    hash(text_id, industry, state, employer, posted_at, bid, extras) as fingerprint
from identified
