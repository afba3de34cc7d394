-- One row: how two copies of a log relate on one day.
select
    exists (from newer_copy semi join older_copy using (timestamp, job_id)) as has_shared_event,
    (select min(timestamp) from newer_copy) > (select max(timestamp) from older_copy) as is_sequel
