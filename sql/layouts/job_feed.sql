-- One row per job of an XML feed, as boards send to Indeed and LinkedIn, or of an RSS or Atom feed.
-- Recognised by: format xml
select
    line,
    coalesce("job_id", "id", "referencenumber", "partnerJobId", "reference", "guid") as job_id,
    coalesce("posted_at", "date", "pubDate", "published", "listDate") as posted_at,
    coalesce("workplaceTypes", "remote") as remote
from source
