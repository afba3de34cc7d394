-- One row per distinct spelling of a date or time, cut into its date and what follows the date.
-- Words for "missing", and what databases write for "never", are left out.
create or replace temp table moment_parts as
with tidy as (
    select
        field,
        type,
        spelling,
        regexp_replace(
            translate(spelling, '０１２３４５６７８９／：－', '0123456789/:-'), '[\s\pZ]+', ' ', 'g'
        ) as text
    from spellings
    where type in ('moment', 'tick')
        and not list_contains($missing, lower(spelling))
        and not regexp_full_match(
            spelling, '0(\.0)?|0000-00-00.*|(0001|1899|1900|1970|2999|9999)-\d\d-\d\d.*'
        )
),

cut as (
    select
        *,
        -- The user's format need not mention the time of day that follows the date.
        if(
            try_strptime(text, $format::varchar) is not null,
            {'date': text, 'rest': ''},
            regexp_extract(
                text, '(?i)^(.+?)([ T](?:\d\d?[:.]\d\d.*|\d\d? ?[ap]m.*|\d{4,6}Z?))$', ['date', 'rest']
            )
        ) as by_format,
        regexp_extract(
            regexp_replace(text, '(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ', ''),
            '(?i)^(\d\d?[-/.] ?\d\d?[-/.] ?(?:\d{4}|\d\d)'  -- 14/03/2026
            '|\d{4}[-/.年] ?(?:\d\d?|[a-z]{3,9})[-/.月] ?\d\d?日?|\d{8}'  -- 2026/03/14, 20260314
            '|\d\d?(?:st|nd|rd|th)?\.?[-/ ]?[a-z]{3,9}[.,]?[-/ ]?(?:\d{4}|\d\d)'  -- 14 Mar 2026
            '|[a-z]{3,9}\.?[- ]\d\d?(?:st|nd|rd|th)?,?[- ](?:\d{4}|\d\d))(.*)',  -- March 14, 2026
            ['date', 'rest']
        ) as by_shape
    from tidy
),

formatted as (
    select *, make_timestamp(epoch_us(try_strptime(by_format.date, $format::varchar))) as clock
    from cut
)

select
    field,
    type,
    spelling,
    text,
    if(year(clock) > 99, clock, null) as formatted,  -- %Y would take 26 for the year 26
    by_shape.date as date,
    if(year(clock) > 99, by_format.rest, by_shape.rest) as rest
from formatted
