-- One row per logged query among the most viewed, from the most viewed down.
select query
from exposures
where query is not null
group by query
order by sum(views) desc, query
limit $max_queries
