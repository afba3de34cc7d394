-- One row per element of a JSON array, or per value where values follow one another.
-- A lone object with one list of objects, {"jobs": [...]}, is read as that list if $may_wrap.
create or replace temp table json_records as
with elements as materialized (
    from read_json_objects(
        $path,
        format = $format, maximum_object_size = $limit,
        compression = 'uncompressed', hive_partitioning = false
    ) with ordinality as elements (record, line)
),

lists as (
    select json_extract(member.value, '$[*]') as records
    from elements, json_each(case
        when not ($may_wrap and line = 1) then null
        when json_type(record, '/hits') = 'OBJECT' then record -> 'hits'  -- an answer of OpenSearch
        else record
    end) as member
    where (select count(*) from elements) = 1 and json_type(member.value, '/0') = 'OBJECT'
    qualify count(*) over () = 1
)

select generate_subscripts(records, 1) as line, unnest(records)::varchar as record from lists
union all
select line, record::varchar from elements where not exists (from lists)
