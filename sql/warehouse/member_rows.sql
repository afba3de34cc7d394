-- One row per member of a joined file that gave any rows: their number, and that of their lines.
select member, count(*) as loaded, count(distinct line) as records
from loaded_lines
asof join members on line >= first_line
group by member
