-- One row per row of `numeral_parts`: its value, or why it has none.
create or replace temp table numerals as
with numbered as (
    select
        *,
        case
            when type = 'flag' and lower(spelling) in ('true', 't', 'yes', 'y', 'clicked', 'applied', 'wahr', 'ja') then 1
            when type = 'flag' and lower(spelling) in ('false', 'f', 'no', 'n', 'falsch', 'nein') then 0
            -- Positions that run 1,000 2,000 3,000 have three decimals.
            when type = 'position' and count(*) over own > 1 and bool_and(suffix(spelling, '000')) over own
                then least(with_point, with_comma)
            else coalesce(if($mark = ',', with_comma, with_point), with_point, with_comma)
        end as number,
        type not in ('number', 'price') as is_whole,
        if(type = 'position', getvariable('first_position'), 0) as lowest
    from numeral_parts
    window own as (partition by field)
)

select
    field,
    spelling,
    case
        when is_sheet_error(spelling) then 'is a spreadsheet''s error'
        when type = 'id' then case
            when spelling[1] in ('[', '{') then 'is a list or an object (name a list of results in `columns.results`)'
            when number is not null then 'was rounded, as spreadsheets round long numbers (export it as text)'
            when lower(spelling) <> 'undefined' then 'is the label of a total'
        end
        when number is null then if(type = 'flag', 'is neither true nor false', 'is not a number')
        when is_whole and number <> trunc(number) then 'is not a whole number'
            || if(with_point <> with_comma, ' (if the mark in it groups thousands, set `decimal_mark`)', '')
        when type <> 'number' and number < lowest then 'is below ' || lowest
            || if(number = 0, ' (if positions start at 0, set `first_position`)', '')
        when isinf(number) or (is_whole and number > if(type = 'position', 1e6, 1e12)) then 'is too large'
    end as reason,
    if(reason is null, number + if(type = 'position', 1 - lowest, 0), null) as value
from numbered
