-- One row per event of the losing file that the other file lacks. Equal rows cancel one for one.
with others as (
    select moment, key, count(*) as copies
    from keyed_rows
    where file <> getvariable('losing')
    group by moment, key
)

select own.*
from keyed_rows as own
left join others using (moment, key)
where own.file = getvariable('losing')
qualify row_number() over (partition by own.moment, own.key order by part_row) > coalesce(others.copies, 0)
