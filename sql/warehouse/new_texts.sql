-- One row per text of a jobs file that the warehouse does not hold yet.
with first_uses as (
    select text_id, min(line) as line
    from loaded_jobs
    anti join stored_texts using (text_id)
    group by text_id
)

select first_uses.text_id, read_jobs.title, read_jobs.description
from read_jobs
join first_uses using (line)
