-- One row per line of a JSON Lines file that is not blank.
create or replace temp table json_records as
select line, if(suffix(record, ','), record[:-2], record) as record
from read_csv(
    $path,
    auto_detect = false, header = false, columns = {'record': 'varchar'},
    delim = chr(13) || chr(1), quote = '', escape = '', new_line = '\n',
    max_line_size = $limit, buffer_size = 2 * $limit,
    compression = 'none', hive_partitioning = false
) with ordinality as lines (record, line)
where prefix(record, '{') or trim(record, e' \t') <> ''
