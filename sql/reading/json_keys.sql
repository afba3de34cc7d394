-- One row per key that any record has, in order of first use.
with orders as (
    select try(json_keys(record)) as keys, min(line) as line
    from json_records
    group by all
),

uses as (
    select unnest(keys) as key, unnest(range(len(keys))) as place, line
    from orders
)

select key
from uses
group by key
order by min((line, place))
limit $limit
