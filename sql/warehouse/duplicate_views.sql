-- One row per logged view that another row with the same day, id and job stands for.
-- The id is the view_id, else the search_id. The row that stays is chosen by its content, so the
-- order of the files cannot matter.
with identified as not materialized (
    select *, hash(day, coalesce(view_id, search_id), job_id) as id_hash
    from logged_views
    where coalesce(view_id, search_id) is not null
),

repeated as (
    -- Sorting bare integers is cheap, and leaves few whole rows. A collision only adds a candidate.
    select id_hash
    from identified
    qualify id_hash = lag(id_hash) over (order by id_hash)
)

select day, file, part_row
from identified
semi join repeated using (id_hash)
qualify row_number() over (
    partition by day, coalesce(view_id, search_id), job_id
    order by applied is true desc, clicked is true desc, query is null, timestamp, position, query, user_id, context,
        search_id, variant, file, part_row
) > 1
