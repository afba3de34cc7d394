-- One row: how many of the day's pages can say anything about another order.
select
    count(*) as with_several_ads,
    count(*) filter (has_positions) as with_positions
from page_totals
