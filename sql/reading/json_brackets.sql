-- One row per distinct run of brackets, outside strings, that is long enough to nest too deeply.
select distinct regexp_replace(record, '"(?:[^"\\]|\\.)*"|[^\[\]{}"]+|"', '', 'g') as brackets
from json_records
where strlen(record) - strlen(replace(replace(record, '[', ''), '{', '')) > $limit
