-- One row: how many of the day's pages can say anything about another order.
select
    count(*) filter (ads > 1) as with_several_ads,
    count(*) filter (positions > 1) as with_positions,
    count(*) filter (positions > 1 and clicks > 0) as with_clicks
from page_totals
