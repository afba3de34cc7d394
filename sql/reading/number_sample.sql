-- One row per well-formed row at the top of a table of numbers.
select line, list_transform(cells, lambda cell: coalesce(tidied(cell), '')) as cells
from staged
where fault is null
order by line
limit $limit
