-- One row per outcome and reason, the commonest first, with its first lines and their bad cells.
select outcome, reason, count(*) as count, arg_min((line, bad_cell), line, $shown) as first
from outcomes
group by outcome, reason
order by count desc, reason
