-- One row per distinct structure of keys and types, in order of first use.
select try(json_structure(record)) as structure
from json_records
group by structure
having prefix(structure, '{')
order by min(line)
