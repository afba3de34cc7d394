-- One row per user and item: the latest rating, by time and then by line. In file order.
with repeated as (
    -- Nearly always empty, and a hash finds that out sooner than the pairs themselves.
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
