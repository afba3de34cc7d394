-- One row per order found among dates such as 13/02/2026 (day first, month first or unknown),
-- with an example.
with numeric as (
    select date, try_cast(regexp_extract_all(date, '\d+') as integer[]) as parts
    from moment_parts
    where formatted is null and regexp_full_match(date, '\d\d?[-/] ?\d\d?[-/] ?\d{2,4}')
)

select
    case
        when parts[2] > 12 then 'month'
        when parts[1] > 12 and parts[3] > 99 then 'day'  -- 14/03/26 may as well be in 2014
        else 'unknown'
    end as first_part,
    min(date) as example
from numeric
where least(parts[1], parts[2]) between 1 and 12
    and greatest(parts[1], parts[2]) <= 31
    and (parts[1] <> parts[2] or parts[3] <= 99)
group by first_part
