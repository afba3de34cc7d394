-- One row: what the numbers of a file show of its decimal mark.
select
    count(*) filter (with_point is not null and with_comma is null) as points,
    count(*) filter (with_comma is not null and with_point is null) as commas,
    min(spelling) filter (with_point <> with_comma and contains(spelling, '.')) as unclear_point,
    min(spelling) filter (with_point <> with_comma and contains(spelling, ',')) as unclear_comma,
    count(*) filter (type in ('number', 'price')) = 0 as are_counts,
    -- Views and clicks that all end in .000 may as well be whole numbers with three decimals.
    count(distinct field) filter (type = 'count') = 2
        and bool_and(regexp_matches(spelling, '^\d+[.,]000$')) filter (type = 'count') as are_padded
from numeral_parts
-- A count with a fraction is a bad row, and must not decide how the good ones are read.
where type in ('number', 'price')
    or (type in ('count', 'position') and not regexp_full_match(spelling, '-?\d+[.,]([1-9]\d?|0[1-9])'))
