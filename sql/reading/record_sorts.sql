-- One row per sort of well-formed record in a stream, the commonest first.
select name, is_listed, has_job, has_title, count(*) as count
from records
where fault is null
group by all
order by count desc, name, is_listed, has_job, has_title
