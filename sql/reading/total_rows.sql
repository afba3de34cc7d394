-- One row per row of counts that is a total of other rows. Either its id is a label such as Total,
-- or it has a label in any cell and its figures are the sums for its job and day, its day or its file.
create or replace temp table total_rows as
with cells as materialized (
    select distinct unnest([job_id] || map_values(extras)) as cell from typed_rows
),

labels as (
    select list(cell) filter (
        is_total(cell) or regexp_matches(cell, '(?i)^\(?(all|alle|overall)\b|\btotals?$')
    ) as labels
    from cells
),

labelled as materialized (
    select line, "date", job_id, views, clicks
    from typed_rows
    inner join labels on labels is not null
    where list_has_any([job_id] || map_values(extras), labels)
),

sums as (
    select "date", job_id, sum(views) as views, sum(clicks) as clicks
    from typed_rows
    anti join labelled using (line)
    where exists (from labelled)
    group by rollup ("date", job_id)
)

select line
from labelled
where is_total(job_id) or exists (
    from sums
    where (sums.views, sums.clicks) = (labelled.views, labelled.clicks)
        and coalesce(sums."date" = labelled."date", true)
        and coalesce(sums.job_id = labelled.job_id, true)
)
