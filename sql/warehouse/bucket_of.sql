-- Counting by bucket is much cheaper than by user and job, of which nearly every view has its own.
create or replace temp macro bucket_of(day, actor, job_id) as hash(day, actor, job_id) % getvariable('buckets')::ubigint
