-- A stored context as a map of the columns that the settings use now.
create or replace temp macro named_context(stored) as map_from_entries(
    list_filter(
        map_entries(coalesce(stored, '{}')::json::map(varchar, varchar)),
        lambda cell: list_contains(getvariable('context_names')::varchar[], cell.key)
    )
)
