-- One row per row of each day's day_visits.sql, with the applications that its clicks have led to.
with applied as (
    select day, variant, visitor, count(*) as applications
    from (select day, variant, visitor, unnest(view_keys) as view_key from day_visits)
    semi join applied_views using (view_key)
    group by all
)

select day, variant, visitor, is_user, pages, clicks, revenue, coalesce(applications, 0)::double as applications
from day_visits
left join applied using (day, variant, visitor)
order by day, variant, visitor
