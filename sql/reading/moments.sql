-- One row per row of `moment_parts`: its moment and the name of its style, or why it has none.
create or replace temp table moments as
with styled as (
    select
        *,
        case
            when type = 'tick' and regexp_full_match(text, '\d{1,8}(\.\d+)?')
                and not regexp_full_match(text, '(19[789]|20\d)\d(0[1-9]|1[0-2])[0-3]\d') then ''
            when formatted is not null then $format
            when regexp_full_match(text, '[2-7]\d{4}([.,]\d+)?') then 'spreadsheet serial numbers'
            when regexp_full_match(text, '\d{9,10}(\d{3}){0,3}([.,]\d+)?')
                and not regexp_full_match(text, '20[0-2]\d(0[1-9]|1[0-2])[0-3]\d[0-2]\d(\d\d)?')
                then 'epoch'
            when regexp_matches(date, '[A-Za-z]') then 'month names'
            when regexp_matches(date, '^\d{4}') then 'year/month/day'
            when $is_day_first or ($is_dotted_day_first and contains(date, '.')) then 'day/month/year'
            else 'month/day/year'
        end as style,
        regexp_extract(text, '^(\d*)[.,]?(\d*)', ['whole', 'fraction']) as number,
        array_to_string(
            regexp_extract_all(regexp_replace(date, '(?i)sept\b', 'sep'), '\d+|[A-Za-z]{3,}'), ' '
        ) as words,
        regexp_extract(
            rest,
            '(?i)^(?:[T:_]|,? (?:at )?)?(\d\d?)(?:[:.]?(\d\d)(?:[:.]?(\d\d)(?:[.,](\d+))?)?)?'
            '(?: ?([ap])\.?m\b\.?)? ?(.*)',
            ['hour', 'minute', 'second', 'fraction', 'half', 'zone']
        ) as time
    from moment_parts
),

clocked as (
    select
        *,
        case style
            when '' then try(make_timestamp((text::double * 1e6)::bigint))
            when $format then formatted
            when 'spreadsheet serial numbers' then timestamp '1899-12-30'
                + try(to_seconds(round(replace(text, ',', '.')::double * 86400)))
            -- Every three more digits are a smaller unit: milliseconds, microseconds, nanoseconds.
            when 'epoch' then try(make_timestamp((
                (number.whole || rpad(number.fraction, 6, '0'))::hugeint
                // (1000 ** (length(number.whole) // 3 - 3))::hugeint
            )::bigint))
            when 'day/month/year' then try_strptime(words, ['%d %m %y', '%d %m %Y'])
            when 'month/day/year' then try_strptime(words, ['%m %d %y', '%m %d %Y'])
            else try_strptime(words, [
                '%d %b %y', '%d %b %Y', '%d %B %y', '%d %B %Y', '%b %d %y', '%b %d %Y', '%B %d %y',
                '%B %d %Y', '%Y %m %d', '%Y %b %d', '%Y %B %d', '%Y%m%d'
            ])
        end as start,
        style in ('', 'epoch', 'spreadsheet serial numbers') as is_counted,
        if(is_counted or rest = '', interval 0 hours, time_of_day(time)) as since_start,
        case
            when style in ('', 'epoch') or (style = $format and suffix($format, '%z') and rest = '')
                then 'Z'
            else if(is_counted, '', time.zone)
        end as zone
    from styled
),

zoned as (
    select *, in_zone(start + since_start, zone) as value
    from clocked
)

select
    field,
    spelling,
    style,
    case
        when not is_counted and ((formatted is null and date = '') or (rest <> '' and time.minute || time.half = ''))
            then 'is not a date or time (for a rare form, set `date_format`)'
        when start + since_start is null then 'is a date or time that does not exist'
        when value is null
            then 'ends in an unknown or ambiguous time zone (write an offset such as +01:00)'
        when year(start) not between 1971 and 2099 and style <> ''
            then 'is not in the years 1971 to 2099'
    end as reason,
    if(reason is null, value, null) as value
from zoned
