-- One row: the fields of `SharedCounts`, for the two files in keyed_rows.
with totals as materialized (
    select file = getvariable('earlier') as is_earlier, key, day, job_id, sum(views) as views,
        sum(clicks) as clicks, max(extracted_at) as extracted_at
    from keyed_rows
    group by all
),

shared as (
    select
        old.day,
        old.views,
        (old.views, old.clicks) = (new.views, new.clicks) as is_equal,
        -- An export's last day may be unfinished, so its figures are free to grow.
        old.day = getvariable('unfinished_day')::date and new.views > old.views as has_grown,
        greatest(old.views, new.views) > 1 and has_grown is not true as is_telling,
        sign(epoch_us(new.extracted_at) - epoch_us(old.extracted_at)) as extraction_order,
        [
            concat(side.day, ', job ', side.job_id, ', ', side.views, ' views, ', side.clicks, ' clicks')
            for side in [old, new]
        ] as examples
    from (from totals where is_earlier) as old
    join (from totals where not is_earlier) as new using (key)
)

select
    coalesce(list(distinct day), []),
    count(*) = count(*) filter (is_equal),
    count(*) in (select count(*) from totals group by is_earlier),
    count(*) filter (is_telling),
    count(*) filter (is_telling and is_equal),
    coalesce(sum(log2(views)) filter (is_telling and is_equal), 0),
    if(min(extraction_order) = max(extraction_order), min(extraction_order), null),
    arg_min(examples, (is_equal, examples))
from shared
