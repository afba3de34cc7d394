-- One row per rebuilt day, and one per day and context column: digests with and without late clicks.
-- They are sums of counts weighted by MD5, so neither the order of the rows matters, nor how finely
-- other columns split them, nor the version of DuckDB.
with counted as not materialized (
    select day, concat(job_id, chr(31), position, chr(31), query) as key, context, views, clicks, same_day_clicks
    from built_exposures
    where views > 0 and left_out is null
),

cells as (
    select *, unnest(map_entries(context::json::map(varchar, varchar))) as cell
    from (from counted where context is not null)
),

keyed as (
    select day, null as name, key, views, clicks, same_day_clicks from counted
    union all
    select day, cell.key, concat(key, chr(31), cell.value), views, clicks, same_day_clicks from cells
),

weighted as (
    select *, (md5_number(key) >> 66)::hugeint as weight from keyed
)

select
    day,
    name,
    md5(concat(sum(weight * views), ' ', sum(weight * clicks)))[:16] as digest,
    md5(concat(sum(weight * views), ' ', sum(weight * same_day_clicks)))[:16] as same_day_digest
from weighted
group by day, name
order by day, name
