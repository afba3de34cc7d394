-- One row per group of a stream's well-formed records that are read alike, the largest first.
select name, counts_as, has_list, has_job, count(*) as count
from records
where fault is null
group by all
order by count desc, name, counts_as, has_list, has_job
