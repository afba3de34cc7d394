-- One row per job of Greenhouse's Job Board API.
-- Recognised by: title, absolute_url
-- Recognised by: title, internal_job_id
select
    line,
    -- The API escapes the HTML once more.
    coalesce("description", if(contains("content", '<'), "content", "content"
        .replace('&lt;', '<').replace('&gt;', '>').replace('&quot;', chr(34)).replace('&#39;', chr(39))
        .replace('&amp;', '&')
    )) as description,
    coalesce("industry", json_at("departments", '$[0].name')) as industry,
    coalesce("posted_at", "first_published") as posted_at,
    coalesce("expires_at", "application_deadline") as expires_at,
    coalesce("location.name", "location") as location,
    coalesce("salary", salary_text(  -- the API states no period
        try_cast(json_at("pay_input_ranges", '$[0].min_cents') as double) / 100,
        try_cast(json_at("pay_input_ranges", '$[0].max_cents') as double) / 100,
        json_at("pay_input_ranges", '$[0].currency_type'),
        null
    )) as salary
from source
