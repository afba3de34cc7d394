-- One row per record of `unfolded`, at the line that `folded_lines` gives it.
select folded_lines.line, unfolded.* exclude (line)
from unfolded
inner join folded_lines on folded_lines.unfolded = unfolded.line
