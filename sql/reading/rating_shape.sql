-- One row: whether the values that were read as ratings look like something else.
-- Counts are whole, and most lie at the very bottom of a long range. Ratings seldom do.
with scale as (
    select min(rating) as lowest, max(rating) as highest, bool_and(rating % 1 = 0) as is_whole
    from typed_rows
)

select
    is_whole and lowest >= 0 and highest >= 3 and highest > lowest + 1
        and avg((rating <= lowest + (highest - lowest) / 10)::integer) > 0.5 as are_counts,
    lowest > 1e7 as are_times
from typed_rows, scale
group by is_whole, lowest, highest
