-- One row per logged view. A list of results may be a later page, so its places are not always
-- positions. Where other views of that search state a position, the list is moved to agree.
with stated as (
    select day, search_id, job_id, min(other.position) as stated, min(other.position - listed.position) as shift
    from scanned as listed
    join scanned as other using (day, search_id, job_id)
    where listed.is_listed and other.is_listed is not true
    group by day, search_id, job_id
),

shifts as (
    select day, search_id, greatest(quantile_disc(shift, 0.5), 0) as shift from stated group by day, search_id
)

select scanned.* replace (if(is_listed, coalesce(stated.stated, position + shifts.shift, position), position) as position)
from scanned
left join stated using (day, search_id, job_id)
left join shifts using (day, search_id)
