-- One row per row of a jobs file, without its text. MD5 gives the same ids in every DuckDB release.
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
    md5_number_lower(concat_ws(
        chr(31),
        text_id,
        coalesce(industry, ''),
        coalesce(state, ''),
        coalesce(employer, ''),
        coalesce(posted_at::varchar, ''),
        coalesce(bid::varchar, ''),
        case when cardinality(extras) > 0 then to_json(extras)::varchar else '' end
    )) as fingerprint
from identified
