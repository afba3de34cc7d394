-- One row per event of Google Analytics 4.
-- Recognised by: user_pseudo_id
-- Recognised by: event_name, items
-- Recognised by: event_name, item_id
-- Recognised by: event, items
select
    line,
    case event_key("event")
        when 'viewitemlist' then 'views'
        when 'selectitem' then 'clicks'
        when 'generatelead' then 'applications'
    end as counts_as,
    "user_pseudo_id" as client_id,
    coalesce("items", "results") as results
from source
