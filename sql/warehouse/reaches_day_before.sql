-- One row: whether a day's `new_files` may change which of its clicks belong to the day before.
-- They may if they hold a click that names a view of that day, or a view that such a click names.
with named as materialized (
    select view_id, search_id
    from earlier_views
    where view_id in (select view_id from later_clicks)
        or search_id in (select search_id from later_clicks)
),

late_clicks as materialized (
    select file, view_id, search_id
    from later_clicks
    where view_id in (select view_id from named) or search_id in (select search_id from named)
)

select exists (
    from (
        select file from late_clicks
        union all
        select file
        from later_views
        where view_id in (select view_id from late_clicks)
            or search_id in (select search_id from late_clicks)
    )
    where list_contains(getvariable('new_files')::bigint[], file)
)
