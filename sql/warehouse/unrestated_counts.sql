-- One row per row of the losing file's counts whose key the other file does not have.
select *
from (from keyed_rows where file = getvariable('losing'))
anti join (from keyed_rows where file <> getvariable('losing')) using (key)
