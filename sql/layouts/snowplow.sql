-- One row per event of Snowplow. No column is meant for the job, so `columns.job_id` must name one.
-- Recognised by: collector_tstamp
-- Recognised by: derived_tstamp
-- Recognised by: se_action
select
    line,
    coalesce("se_action", "event") as event,
    null as counts_as,  -- each board names its own events
    coalesce("timestamp", "derived_tstamp", "collector_tstamp") as timestamp,
    if("search_id" is null, "event_id", null) as retry_id,
    "domain_userid" as client_id
from source
