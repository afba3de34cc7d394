-- One row per record. A lone object with one list of objects, {"jobs": [...]}, stands for that list.
create or replace temp table json_records as
with lists as (
    select member.value
    from json_records, json_each(json_records.record) as member
    where (select count(*) from json_records) = 1 and json_type(member.value, '/0') = 'OBJECT'
),

elements as (
    select unnest(json_extract(value, '$[*]')) as record, unnest(range(json_array_length(value)::bigint)) as place
    from lists
    where (select count(*) from lists) = 1
)

select place + 1 as line, record::varchar as record from elements
union all
select line, record from json_records where (select count(*) from lists) <> 1
