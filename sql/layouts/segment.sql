-- One row per call to Segment.
-- Recognised by: event, messageId
-- Recognised by: event, anonymousId
-- Recognised by: event, products
-- Recognised by: event, product_id
select
    line,
    coalesce("event", nullif("type", 'track')) as event,
    case
        when event_key("event") = 'productlistviewed' then 'views'
        when event_key("event") = 'productclicked' then 'clicks'
    end as counts_as,
    coalesce("job_id", "properties.product_id") as job_id,
    -- A retry has the same messageId. A search_id is better: it also reveals a reloaded page.
    if("search_id" is null, "messageId", null) as retry_id,
    coalesce("properties.products", "results") as results
from source
