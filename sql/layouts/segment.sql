-- One row per call to Segment.
-- Recognised by: event, messageId
-- Recognised by: event, anonymousId
-- Recognised by: event, products
-- Recognised by: event, product_id
select
    line,
    coalesce("event", nullif("type", 'track')) as event,
    case event_key("event")
        when 'productlistviewed' then 'views'
        when 'productclicked' then 'clicks'
    end as counts_as,
    coalesce("job_id", "properties.product_id") as job_id,
    -- A retry has the same messageId. A search_id is better: it also reveals a reloaded page.
    if("search_id" is null, "messageId", null) as view_event_id,
    coalesce("properties.products", "results") as results
from source
