-- One row per record, as in `staged`, at the line that `folded_lines` gives it.
drop view if exists unfolded;
alter view staged rename to unfolded;
create temp view staged as
select folded_lines.line, unfolded.* exclude (line)
from unfolded
inner join folded_lines on folded_lines.unfolded = unfolded.line
