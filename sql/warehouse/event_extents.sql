-- One row per file and day of events: their first, last and mean time, the precision of the clock,
-- and the id that every row has. Times are in microseconds.
-- A few times can be whole minutes by chance.
with events as (
    select file, day, epoch_us(timestamp) as time, view_id, search_id from logged_events
)

select
    file,
    day,
    min(time),
    max(time),
    avg(time),
    case
        when bool_and(time % 60_000_000 = 0) and approx_count_distinct(time) >= 20 then 60_000_000
        when bool_and(time % 1_000_000 = 0) then 1_000_000
        when bool_and(time % 1_000 = 0) then 1_000
        else 1
    end,
    case
        when count(view_id) = count(*) then 'view_id'
        when count(view_id) = 0 and count(search_id) = count(*) then 'search_id'
    end
from events
group by file, day
