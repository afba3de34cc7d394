-- One row per pair of files that have equal events on one day, with the fields of `Matches`.
-- `twins` counts, for each row, the other rows of its own file that equal it.
with keys as materialized (
    select file, moment, key, count(*) as copies from keyed_rows group by all
),

moments as materialized (
    select file, moment, sum(copies) as events, sum(copies * (copies - 1)) as twins, count(*) as keys
    from keys
    group by all
),

-- The chance that two events have the same key, whatever their times.
mix as (
    select sum(events * (events - 1.0)) / (sum(events) * (sum(events) - 1.0)) as chance
    from (select sum(copies)::double as events from keys group by key)
),

files as (
    select
        file,
        min(moment) as first_moment,
        max(moment) as last_moment,
        avg(keys) as page_size,
        greatest(
            sum(events) * any_value(mix.chance)
                / greatest(max(moment) - min(moment) + 1, getvariable('ticks_an_hour')),
            sum(twins) / sum(events)
        ) as rate
    from moments, mix
    group by file
),

pairs as (
    select
        one.file as one,
        other.file as other,
        sum(one.copies * other.copies) as pairs,
        sum(least(one.copies, other.copies)) as shared
    from keys as one
    join keys as other on other.moment = one.moment and other.key = one.key and other.file > one.file
    group by all
),

sides as (
    select
        pairs.*,
        unnest([pairs.one, pairs.other]) as file,
        greatest(a.first_moment, b.first_moment) as common_start,
        least(a.last_moment, b.last_moment) as common_end
    from pairs
    join files as a on a.file = pairs.one
    join files as b on b.file = pairs.other
),

running as materialized (
    select file, moment, sum(events) over so_far as events, sum(twins) over so_far as twins
    from moments
    window so_far as (partition by file order by moment)
),

in_common_time as (
    select
        sides.*,
        at_end.events - coalesce(before_start.events, 0) as common_events,
        at_end.twins - coalesce(before_start.twins, 0) as common_twins
    from sides
    asof join running as at_end on at_end.file = sides.file and sides.common_end >= at_end.moment
    asof left join running as before_start
        on before_start.file = sides.file and sides.common_start > before_start.moment
)

select
    one,
    other,
    pairs,
    shared,
    min(common_events),
    arg_max(greatest(rate, common_twins / common_events), (common_events, rate)),
    max(page_size)
from in_common_time
join files using (file)
group by one, other, pairs, shared
