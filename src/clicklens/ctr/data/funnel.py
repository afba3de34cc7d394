"""How many jobs a window holds, and how many each rule of the filter drops."""

from clicklens.documents import Document


class Funnel(Document):
    FILE = "funnel.json"

    jobs_seen: int
    dropped_few_views: int
    dropped_few_clicks: int
    jobs_kept: int
    jobs_active: int
    jobs_without_text: int
    views: int
    clicks: int
