-- One row per record of `numbered_records`, at the line that `start_lines` gives it.
select start_lines.line, numbered_records.* exclude (line)
from numbered_records
inner join start_lines on start_lines.number = numbered_records.line
