-- One row per spelling of a date or time, cut into its date, time of day and zone.
-- Words for "missing", and what databases write for "never", are left out.
create or replace temp table moment_parts as
with tidy as (
    -- Without a weekday or a remark in brackets, and with colons in 5 PM and 20260314T1700.
    select *, ascii_marks(spelling)
        .regexp_replace('(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? | ?[(\[].*', '', 'g')
        .regexp_replace('(?i)( \d\d?)( ?[ap]\.?m\b)', '\1:00\2')
        .regexp_replace(
            '^(20[0-2]\d[01]\d[0-3]\d|\d{4}\D\d\d\D\d\d|\d+\D\d+\D\d{4})[T _-]?([0-2]\d)(\d\d)?(\d\d)?([^:.\d]|$)',
            '\1 \2:0\3:0\4\5'
        ) as text
    from spellings
    where type in ('moment', 'moment_or_ordinal')
        and not list_contains($missing, lower(spelling))
        and not regexp_full_match(spelling, '0(\.0)?|(0000|0001|1899|1900|1970|2999|9999)-\d\d-\d\d.*')
),

cut as (
    select *, try_strptime(spelling, $format::varchar) as whole, regexp_extract(
        text,
        '(?i)^(.+?)(?:(?:T|[:_]|,? (?:at )?)(\d\d?)[:.]0?(\d\d?)(?:[:.]0?(\d\d?)(?:[.,](\d+))?)?'
        '(?: ?([ap])\.?m\b\.?)? ?([a-z+-].*)?)?$',
        ['date', 'hour', 'minute', 'second', 'fraction', 'half', 'zone']
    ) as parts
    from tidy
)

select
    *,
    -- The user's format need not mention the time of day. %Y would take 26 for the year 26.
    make_timestamp(epoch_us(coalesce(whole, try_strptime(parts.date, $format::varchar)))) as configured,
    if(year(configured) > 99, configured, null) as formatted,
    unnest(if(year(whole) > 99, null, parts))
from cut
