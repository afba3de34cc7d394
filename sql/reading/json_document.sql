-- One row per element of a JSON array, or per value where values follow one another.
create or replace temp table json_records as
select line, record::varchar as record
from read_json_objects(
    $path,
    format = $format, maximum_object_size = $limit,
    compression = 'uncompressed', hive_partitioning = false
) with ordinality as elements (record, line)
