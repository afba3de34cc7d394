-- One row per row of a counts file, with digests of what tells it from other rows of its day and job.
-- `period` is a time of day on the quarter hour, in minutes after midnight. `segment` covers the
-- columns of `split_columns`. `labels` covers any other cell that is a word or a code: such rows may
-- count different things, so a later extraction of one does not restate another.
with split as (
    select
        *,
        list_filter(
            map_entries(extras),
            lambda cell: list_contains(getvariable('segment_columns')::varchar[], cell.key)
        ) as segment_cells,
        list_filter(
            map_entries(extras),
            lambda cell: list_contains(getvariable('code_columns')::varchar[], cell.key) or (
                list_contains(getvariable('label_columns')::varchar[], cell.key)
                and regexp_matches(cell.value, '^\pL')
                and not regexp_matches(cell.value, '^((?i:n/?a|nan|none|inf)$|[A-Z]{0,3} ?\p{Sc}|[A-Z]{3} \d)')
            )
        ) as label_cells,
        epoch_us(timestamp) - epoch_us(day::timestamptz) as time_of_day
    from log_counts
)

select
    * exclude (segment_cells, label_cells, time_of_day),
    if(has_time and time_of_day % 900_000_000 = 0, time_of_day // 60_000_000, null) as period,
    md5_64(to_json(segment_cells)::varchar) as segment,
    if(len(label_cells) > 0, md5_64(to_json(label_cells)::varchar), null) as labels
from split
