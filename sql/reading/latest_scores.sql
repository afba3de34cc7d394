-- One row per user and item: the last score. In file order.
select "user", item, arg_max(score, line) as score
from typed_rows
group by "user", item
order by max(line)
