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
    coalesce("position", "item_list_index") as position,
    coalesce(
        -- The export calls an item's position item_list_index, and the tag calls it index.
        if(regexp_matches("items", 'index.:'), to_json(list_transform(
            entries_of("items"),
            lambda item: json_merge_patch(item, json_object(
                'position', coalesce(item ->> 'position', item ->> 'item_list_index', item ->> 'index')
            ))
        ))::varchar, null),
        "items",
        "results"
    ) as results
from source
