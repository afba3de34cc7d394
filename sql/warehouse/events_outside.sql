-- One row per event of the losing file that lies outside the time of the other file.
with other as (
    select min(moment) as first_moment, max(moment) as last_moment
    from keyed_rows
    where file <> getvariable('losing')
)

select own.*
from keyed_rows as own, other
where file = getvariable('losing') and (moment between first_moment and last_moment) is not true
