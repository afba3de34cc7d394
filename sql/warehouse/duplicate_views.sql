-- One row per logged view that another row with the same day and view_id stands for.
-- The row that stays is chosen by its content, so the order of the files cannot matter.
with repeated as (
    -- Sorting bare integers is cheap, and leaves few whole rows. A collision only adds a candidate.
    select id_hash
    from (select hash(day, view_id) as id_hash from logged_views where view_id is not null)
    qualify id_hash = lag(id_hash) over (order by id_hash)
)

select day, part, part_row
from logged_views
semi join repeated on hash(day, view_id) = repeated.id_hash
where view_id is not null
qualify row_number() over (
    partition by day, view_id
    order by clicked is true desc, timestamp, job_id, position, query, user_id, part, part_row
) > 1
