-- One row per row of `moment_parts`: its moment and the name of its style, or why it has none.
create or replace temp table moments as
with styled as (
    select
        *,
        case
            when type = 'moment_or_ordinal' and regexp_full_match(text, '\d{1,8}(\.\d+)?')
                and not regexp_full_match(text, '(19[789]|20\d)\d(0[1-9]|1[0-2])[0-3]\d') then ''
            when formatted is not null then $format
            when regexp_full_match(text, '[2-7]\d{4}([.,]\d+)?') then 'spreadsheet serial numbers'
            when regexp_full_match(text, '\d{9,10}(\d{3}){0,3}([.,]\d+)?') then 'epoch'
            when regexp_matches(date, '[A-Za-z]') then 'month names'
            when regexp_matches(date, '^\d{4}') then 'year/month/day'
            when $is_day_first or ($is_dotted_day_first and contains(date, '.')) then 'day/month/year'
            else 'month/day/year'
        end as style,
        try_cast(replace(text, ',', '.') as decimal(38, 6)) as number,
        array_to_string(regexp_extract_all(regexp_replace(lower(date), 'sept\b', 'sep'), '\d+|[a-z]{3,}'), ' ') as words
    from moment_parts
),

dated as (
    select
        *,
        case style
            when '' then try(make_timestamp((number * 1000000)::bigint))
            when $format then formatted
            when 'spreadsheet serial numbers' then timestamp '1899-12-30' + try(to_seconds(round(number * 86400)))
            -- Every three more digits are a smaller unit: milliseconds, microseconds, nanoseconds.
            when 'epoch' then try(make_timestamp(
                ((number * 1000000)::hugeint // (1000 ** (length(trunc(number)::varchar) // 3 - 3))::hugeint)::bigint
            ))
            when 'day/month/year' then try_strptime(words, ['%d %m %y', '%d %m %Y'])
            when 'month/day/year' then try_strptime(words, ['%m %d %y', '%m %d %Y'])
            else try_strptime(words, [
                '%d %b %y', '%d %b %Y', '%d %B %y', '%d %B %Y', '%b %d %y', '%b %d %Y', '%B %d %y',
                '%B %d %Y', '%Y %m %d', '%Y %b %d', '%Y %B %d', '%Y%m%d'
            ])
        end as start,
        try_cast(hour as integer) as hours,
        -- Only abbreviations with a single meaning in practice: IST, BST and CST name several zones.
        -- But in the form of RFC 822, CST is that of America.
        map {
            'z': '+00', 'utc': '+00', 'gmt': '+00', 'cet': '+01', 'cest': '+02', 'eet': '+02', 'eest': '+03', 'jst': '+09',
            'est': '-05', 'edt': '-04', 'cdt': '-05', 'mst': '-07', 'mdt': '-06', 'pst': '-08', 'pdt': '-07',
            'ut': '+00', 'cst': if(regexp_matches(text, '^\d\d? [A-Za-z]{3} \d{2,4} \d\d:'), '-06', null)
        }[lower(zone)] as named,
        regexp_extract(zone, '(?i)^(?:utc|gmt)?([-+])([01]?\d)(?::?([0-5]\d))?(?: [a-z]+)?$', ['sign', 'h', 'm']) as east
    from styled
),

clocked as (
    select
        *,
        if(hours is null, start, start::date + try_cast(printf(
            '%d:%s:%s.%s0',
            if(half = '' or hours > 12, nullif(hours, 24), hours % 12 + if(lower(half) = 'p', 12, 0)),
            minute,
            if(second = '60', '59', lpad(second, 2, '0')),  -- a leap second
            fraction[:6]
        ) as time)) as clock,
        case
            when style in ('', 'epoch') or (zone is null and contains($format, '%z')) then '+00'
            when coalesce(zone, '') = '' then case
                when hours is null and start = start::date and not regexp_matches(style, '%[HI]') then ''
                else coalesce(' ' || ($zones::json ->> field), '')
            end
            when regexp_matches(zone, '^[A-Za-z]+/') then ' ' || zone
            else coalesce(named, nullif(east.sign, '') || lpad(east.h, 2, '0') || ':' || lpad(east.m, 2, '0'))
        end as suffix
    from dated
)

select
    field,
    spelling,
    style,
    case
        when is_sheet_error(spelling) then 'is a spreadsheet''s error'
        when start is null and not regexp_full_match(words, '\d+ \w+ \d+')
            then 'is not a date or time (for a rare form, set `date_format`)'
        when clock is null then 'is a date or time that does not exist'
        when try_cast(clock || suffix as timestamptz) is null then 'ends in an unknown or ambiguous time zone (write an offset such as +01:00)'
        when (start < '1971-01-01' or start >= '2100-01-01') and style <> '' then 'is not in the years 1971 to 2099'
    end as reason,
    if(reason is null, try_cast(clock || suffix as timestamptz), null) as value
from clocked
