-- One row per row of each day's day_user_views.sql, as things stood at the end of the last day.
-- An application that has only a date, or whose clock is behind, is moved up to its view. Otherwise
-- the view would find its own outcome in its user's past.
with contexts as (
    select context as stored, named_context(context) as named
    from (select distinct context from day_user_views)
)

select
    day, user_id, shown_at, job_id, position, query, contexts.named as context,
    if(day = getvariable('last_day'), is_clicked_same_day, is_clicked) as clicked,
    if(clicked and applied_at is not null, greatest(applied_at, shown_at), null) as applied_at
from day_user_views as views
join contexts on contexts.stored is not distinct from views.context
left join applied_views using (view_key)
where getvariable('with_floods') or not is_flood
