-- One row per record: the values at $pointers as text, or why there are none.
select
    line,
    record,
    if(prefix(ltrim(record, e' \t\n'), '{'), try(json_extract_string(record, $pointers)), null) as parts,
    if(parts is null, 'the row is not a JSON object', null) as fault,
    if(parts is null, record, null) as text
from json_records
