-- One row: how two copies of a log relate on one day. A copy that tells the day again shares
-- events with the first half of the older one. Logs that merely touch can share their seam.
with older_span as (
    select min(epoch_us(timestamp)) as first, max(epoch_us(timestamp)) as last
    from older_copy
)

select
    exists (
        from newer_copy
        semi join older_copy using (timestamp, job_id)
        where epoch_us(timestamp) <= (first + last) // 2
    ) as is_retold,
    (select min(epoch_us(timestamp)) from newer_copy) >= last as is_sequel
from older_span
