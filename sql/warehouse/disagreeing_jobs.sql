-- One row per pair of jobs files that say different things of one job at one time, with a row of each.
with standing as materialized (
    select *
    from compared_jobs
    semi join (select job_id from compared_jobs group by job_id having min(part) < max(part)) using (job_id)
    qualify row_number() over (partition by part, job_id, day order by updated_at desc nulls last, line desc) = 1
),

described as materialized (
    select
        standing.*,
        concat_ws(
            ', ', 'line ' || line, 'job ' || job_id, nullif(title[:60], ''), employer, state,
            'bid ' || bid, 'closed ' || closed_at
        ) as example
    from standing
    left join stored_texts using (text_id)
)

select
    one.part,
    other.part,
    arg_min(one.example, (one.line, one.job_id)),
    arg_min(other.example, (one.line, one.job_id))
from described as one
join described as other
    on other.job_id = one.job_id and other.day = one.day and other.part > one.part
    and other.updated_at is not distinct from one.updated_at
where (one.fingerprint, one.closed_at) is distinct from (other.fingerprint, other.closed_at)
group by one.part, other.part
