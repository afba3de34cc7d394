-- One row per event of Metarank.
-- Recognised by: event, id, items
-- Recognised by: event, item, ranking
-- Recognised by: event, item, fields
-- Recognised by: event, item, fields.title
select
    line,
    if("event" = 'interaction', "type", "event") as event,
    case
        when "event" = 'ranking' then 'views'
        when "event" = 'interaction' and "type" = 'click' then 'clicks'
        when "event" = 'item' then 'jobs'
    end as counts_as,
    coalesce("job_id", "item") as job_id,
    -- An interaction names its ranking by that event's id.
    coalesce("search_id", "ranking", if("results" is null, null, "id")) as search_id,
    coalesce("results", "items") as results
from source
