-- One row per outcome and reason, the commonest first, with its first lines and their bad cells.
-- The outcome `unread` counts the values that rows loaded without.
select outcome, reason, count(*) as count, arg_min((line, bad_cell), line, $shown) as first
from (
    select outcome, reason, line, bad_cell from outcomes
    union all
    select 'unread', unnest(warnings), line, null from outcomes where outcome = 'loaded'
)
where outcome <> 'unread' or reason is not null
group by outcome, reason
order by count desc, reason
