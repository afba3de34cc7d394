-- One row per logged query among the most viewed, numbered from the most viewed down.
select
    (row_number() over (order by sum(views) desc, query) - 1)::integer as query_number,
    query
from exposures
where query is not null
group by query
order by query_number
limit $max_queries
