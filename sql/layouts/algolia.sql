-- One row per event of Algolia Insights.
-- Recognised by: eventType, objectIDs
select
    line,
    -- A conversion goes by the name that the board gave it, since it need not be an application.
    if("eventType" = 'conversion', coalesce("eventName", "eventType"), "eventType") as event,
    case "eventType" when 'view' then 'views' when 'click' then 'clicks' end as counts_as,
    coalesce("search_id", "queryID") as search_id,
    coalesce("user_id", "authenticatedUserToken") as user_id,
    "userToken" as client_id,
    "objectIDs" as results
from source
