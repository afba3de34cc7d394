-- One row per user and item: the latest rating, by time and then by line. In file order.
with repeated as (
    -- This is nearly always empty, and hashes are faster to group than the pairs.
    select hash("user", item) as pair
    from typed_rows
    group by pair
    having count(*) > 1
),

replaced as (
    select line
    from typed_rows
    semi join repeated on repeated.pair = hash("user", item)
    qualify row_number() over (
        partition by "user", item order by "timestamp" desc nulls last, line desc
    ) > 1
)

select "user", item, rating, epoch_us("timestamp") // 1000000 as "timestamp"
from typed_rows
anti join replaced using (line)
order by line
