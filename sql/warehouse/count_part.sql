-- One row per row of a counts file, with digests of what tells it from other rows of its day and job.
-- `segment` is what surely does: the known columns, and a time of day on the quarter hour.
-- `labels` is what may: any other cell that is a word or a code, and not a number or a date.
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
        if(epoch_us(timestamp) % 900_000_000 = 0, epoch_us(timestamp), null) as period
    from log_counts
)

select
    * exclude (segment_cells, label_cells, period),
    md5_64(concat(to_json(segment_cells), period, getvariable('named_devices'))) as segment,
    if(len(label_cells) > 0, md5_64(to_json(label_cells)::varchar), null) as labels
from split
