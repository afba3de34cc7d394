-- One row, if any view has both: the user and query with the most clicks.
select user_id, query
from views
where user_id is not null and query is not null
group by all
order by count(*) filter (clicked) desc, user_id, query
limit 1
