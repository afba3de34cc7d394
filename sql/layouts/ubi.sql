-- One row per event or query of OpenSearch's User Behavior Insights.
-- Recognised by: action_name
-- Recognised by: user_query, query_id
-- Recognised by: query_response_hit_ids
-- Recognised by: query_response_object_ids
-- Recognised by: query_response_objects_ids
select
    line,
    "action_name" as event,
    case
        when event_key("action_name") = 'impression' then 'views'
        when event_key("action_name") in ('click', 'clickthrough') then 'clicks'
    end as counts_as,
    coalesce("job_id", "event_attributes.object.object_id") as job_id,
    coalesce(
        "position", "event_attributes.position.ordinal", "event_attributes.position.ordinal.index"
    ) as position,
    coalesce("search_id", "query_id") as search_id,
    -- The column query holds the request. In lower case, the name would mean the user's words.
    try_cast(coalesce("query.from", json_at("Query", '$.from')) as usmallint) as list_offset,
    coalesce(
        "query_response_hit_ids", "query_response_object_ids", "query_response_objects_ids",
        "results"
    ) as results
from source
