-- One row per distinct structure of keys and types, in order of first use.
select try(json_structure(record)) as structure
from json_records
where prefix(ltrim(record, e' \t\n'), '{')
group by structure
having structure is not null
order by min(line)
