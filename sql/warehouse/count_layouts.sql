-- One row per file of counts: the fields that it fills, and whether it has any time but midnight.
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
    (max(period) > 0) is true
from logged_counts
group by file
