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
        ) as is_at_edge
    from keys
    join spans as own using (file)
    join spans as other on other.file <> keys.file
)

select
    coalesce(sum(copies) filter (is_common), 0),
    sum(least(copies, other_copies)),
    count(distinct moment) filter (other_copies > 0),
    count(*) filter (is_common and not is_at_edge and copies > other_copies) = 0,
    arg_max(example, (is_common, copies > other_copies, -moment, example))
from placed
group by file
order by file <> getvariable('earlier')
