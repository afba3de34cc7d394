-- One row per job of Lever's Postings API.
-- Recognised by: text, hostedUrl
-- Recognised by: text, descriptionPlain
-- Recognised by: text, description, categories.location
select
    line,
    coalesce("title", "text") as title,
    concat_ws(
        chr(10),
        coalesce(nullif("description", "text"), "descriptionPlain"),
        nullif(array_to_string(list_transform(
            entries_of("lists"), lambda list: concat_ws(chr(10), list ->> 'text', list ->> 'content')
        ), chr(10)), ''),
        coalesce("additional", "additionalPlain")
    ) as description,
    coalesce("industry", "categories.department", "categories.team") as industry,
    "categories.location" as location,
    "categories.commitment" as employment_type,
    "categories.level" as seniority,
    nullif("workplaceType", 'unspecified') as remote,
    -- Pay for two weeks, for half a month or for one time is left out.
    if(coalesce("salaryRange.interval", 'per-') like 'per-%', salary_text(
        "salaryRange.min", "salaryRange.max", "salaryRange.currency", split_part("salaryRange.interval", '-', 2)
    ), null) as salary
from source
