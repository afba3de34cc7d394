-- One row per record of a stream, with what it is sorted by. Blank rows and headers are left out.
create or replace temp table records as
select
    * exclude (single_job, results, title, is_blank),
    coalesce(prefix(ltrim(results), '['), false) and coalesce(single_job, '') = '' as is_listed,
    if(is_listed, regexp_matches(results, '[^][\s]'), coalesce(single_job, '') <> '') as has_job,
    title is not null as has_title
from opened
where (fault is not null or not is_blank) and not list_contains($skipped::bigint[], line)
