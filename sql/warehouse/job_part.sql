-- One row per row of a jobs file, without its text. MD5 gives a text one id in every release.
-- A version that the history holds keeps its fingerprint, which format 1 computed in another way.
with identified as (
    select
        * exclude (title, description),
        md5_64(concat(title, chr(31), description)) as text_id
    from read_jobs
),

former as (
    select job_id, fingerprint_of(earlier_history) as own, min(fingerprint) as fingerprint
    from earlier_history
    where fingerprint <> own
    group by job_id, own
)

select
    jobs.job_id,
    coalesce(day, date '0001-01-01') as day,
    snapshot_day,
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
    coalesce(former.fingerprint, jobs.own) as fingerprint
from (select *, fingerprint_of(identified) as own from identified) as jobs
left join former using (job_id, own)
