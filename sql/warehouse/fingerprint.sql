-- A digest of all that a version says of a job, but its closing date.
create or replace temp macro fingerprint_of(job) as md5_64(
    concat_ws(
        chr(31), job.text_id, coalesce(job.industry, ''), coalesce(job.state, ''),
        coalesce(job.employer, ''), coalesce(job.posted_at - date '1970-01-01', -1),
        coalesce(round(job.bid * 1e9), -1)::hugeint,
        array_to_string(map_keys(job.extras), chr(30)), array_to_string(map_values(job.extras), chr(30))
    )
)
