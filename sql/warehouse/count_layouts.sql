-- One row per file of counts: the fields that it fills, and whether it counts a single time of day.
select
    file,
    list_filter(
        [
            if(count(position) > 0, 'position', null),
            if(count(query) > 0, 'query', null),
            if(count(period) > 0, 'period', null),
            if(count(extracted_at) > 0, 'extracted_at', null)
        ],
        lambda name: name is not null
    ),
    count(period) = count(*) and min(period) = max(period)
from logged_counts
group by file
