-- One row per row of a relation of events. Those that `forget` found left out get a stand-in for
-- their user. Of events that are alike in every field, only as many get one as were left out.
create or replace temp macro with_stand_ins(events, event_kind) as table
with marked as (
    select key, stand_in, row_number() over (partition by key order by stand_in) as nth
    from stand_ins
    where kind = event_kind
),

anonymous as (
    select day, file, part_row, key, row_number() over (partition by key order by file, part_row) as nth
    from query_table(events)
    where user_id is null and key in (select key from marked)
)

select events.* exclude (key) replace (coalesce(user_id, stand_in) as user_id)
from query_table(events) as events
left join (from anonymous join marked using (key, nth)) using (day, file, part_row)
