-- One row per verdict and reason, the commonest first, with its first lines and their bad cells.
select verdict, reason, count(*) as count, arg_min((line, culprit), line, $shown) as first
from verdicts
group by verdict, reason
order by count desc, reason
