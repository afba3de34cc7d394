-- One row: how the viewed ids that are in no jobs file compare with the ids of the jobs files.
-- Two ids look alike if they differ only in case, punctuation, leading zeros or a final ".0".
with both_sides as (
    select job_id, true as is_known from jobs
    union all
    select job_id, false from viewed_without_text anti join jobs using (job_id)
),

spellings as (
    select
        min(job_id) filter (is_known) as known_id,
        min(job_id) filter (not is_known) as unknown_id,
        count(*) filter (not is_known) as unknown
    from both_sides
    group by regexp_replace(
        regexp_replace(lower(job_id), '\.0+$|(^|\D)0+', '\1', 'g'), '[^\pL\pN]', '', 'g'
    )
)

select
    coalesce(sum(unknown), 0) as unknown,
    coalesce(sum(unknown) filter (known_id is not null), 0) as alike,
    coalesce(min(unknown_id) filter (known_id is not null), min(unknown_id)) as unknown_example,
    coalesce(arg_min(known_id, unknown_id), min(known_id)) as known_example
from spellings
