-- One row per record of a well-formed file, every cell as text.
-- DuckDB drops surplus fields that it takes for null, so `nullstr` is a character that cannot occur.
from read_csv(
    $path,
    auto_detect = false, header = false, skip = $skip, columns = $columns,
    delim = $separator, quote = '"', escape = '"', new_line = '\n', nullstr = chr(13),
    strict_mode = true, max_line_size = $limit, buffer_size = 2 * $limit,
    compression = 'none', hive_partitioning = false
)
