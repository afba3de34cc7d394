-- One row per row of a table of numbers that is not blank. `plain` holds the values at $places,
-- with NaN for each cell that is written some other way; `spellings` holds those cells, in order.
with chosen as (
    select
        line,
        fault,
        cells,
        list_transform(
            list_select(cells, $places), lambda cell: if(fault is null, coalesce(cell, ''), '')
        ) as texts,
        list_filter(cells, lambda cell: cell <> '' and ltrim(cell) <> '')[1] as first_cell
    from staged
    where line is distinct from $header_line::bigint
),

converted as (
    select
        *,
        list_transform(texts, lambda text: coalesce(plain_number(text), 'nan'::double)) as plain,
        coalesce(is_total(first_cell) or cells = $header, false) as is_skipped
    from chosen
    where fault is not null or first_cell is not null
)

select
    line,
    fault,
    is_skipped,
    not is_skipped as is_row,
    tidied(cells[$label::integer]) as label,
    plain,
    list_where(texts, list_transform(plain, lambda value: isnan(value)))
        .list_transform(lambda text: trim(text)) as spellings
from converted
order by line
