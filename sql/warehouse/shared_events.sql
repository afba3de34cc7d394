-- Two rows, of the earlier file and of the later: the fields of `Share`.
-- A file may begin or end within a moment, so it need not have all the other's rows of that moment.
with keys as materialized (
    select
        file,
        moment,
        key,
        any_value(concat(timestamp::timestamp, ', job ', job_id)) as example,
        count(*) as copies,
        sum(count(*)) over (partition by moment, key) - count(*) as other_copies
    from keyed_rows
    group by file, moment, key
),

spans as (
    select file, min(moment) as first_moment, max(moment) as last_moment from keys group by file
),

placed as (
    select
        keys.*,
        moment between other.first_moment and other.last_moment as is_common,
        least(own.last_moment, other.last_moment) > greatest(own.first_moment, other.first_moment) and (
            (moment = other.first_moment and own.first_moment < moment)
            or (moment = other.last_moment and own.last_moment > moment)
        ) as is_at_edge,
        copies > other_copies and is_common and not is_at_edge as is_missing,
        own.first_moment < other.first_moment as starts_earlier
    from keys
    join spans as own using (file)
    join spans as other on other.file <> keys.file
),

shared as (
    select quantile_disc(moment, 0.25) as lower_quartile from keys where other_copies > 0
)

select
    coalesce(sum(copies) filter (is_common), 0),
    sum(least(copies, other_copies)),
    count(distinct moment) filter (other_copies > 0),
    not bool_or(is_missing),
    (starts_earlier and max(moment) filter (is_missing) < lower_quartile) is true,
    (starts_earlier and quantile_disc(moment, 0.5) filter (copies > other_copies) <= lower_quartile) is true,
    arg_max(example, (is_common, copies > other_copies, -moment, example))
from placed, shared
group by file, starts_earlier, lower_quartile
order by file <> getvariable('earlier')
