-- One row per record: the values at $pointers as text, or why there are none.
with parsed as (
    select
        line,
        record,
        case
            when prefix(ltrim(record, e' \t\n'), '{')
                then try(json_extract_string(record, $pointers))
        end as parts
    from json_records
)

select
    line,
    record,
    parts,
    case when parts is null then 'the row is not a JSON object' end as fault,
    case when parts is null then record end as text
from parsed
