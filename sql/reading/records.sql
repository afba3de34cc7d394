-- One row per record of a stream, with the columns that classify it. Blank rows and headers are left out.
create or replace temp table records as
select
    * exclude (single_job, results, is_blank),
    coalesce(prefix(ltrim(results), '['), false) and coalesce(single_job, '') = '' as has_list,
    if(has_list, regexp_matches(results, '[^][\s]'), coalesce(single_job, '') <> '') as has_job
from opened
where (fault is not null or not is_blank) and not list_contains($skipped::bigint[], line)
