-- One row per user of `user_views`, the most recently seen first.
select user_id, max(day) as last_seen, count(*) over () as users
from user_views
group by user_id
order by max(shown_at) desc, user_id
