-- One value per cell: the parts of a time that moments.sql has cut out, put together again.

create or replace temp macro time_of_day(time) as
    to_microseconds(epoch_us(try_cast(
        printf(
            '%d:%s:%s.%s0',
            case
                when time.half = '' or try_cast(time.hour as integer) > 12
                    then nullif(try_cast(time.hour as integer), 24)
                else try_cast(time.hour as integer) % 12 + if(lower(time.half) = 'p', 12, 0)
            end,
            lpad(time.minute, 2, '0'),
            if(time.second = '60', '59', lpad(time.second, 2, '0')),  -- a leap second
            time.fraction[:6]
        ) as time
    )));

create or replace temp macro minutes_east(utc_offset) as
    try_cast(utc_offset.sign || utc_offset.hours as integer) * 60
    + try_cast(utc_offset.sign || '0' || utc_offset.minutes as integer);

-- Only abbreviations with a single meaning in practice: IST, BST and CST each name several zones.
create or replace temp macro in_zone(clock, zone) as
    case
        when zone = '' then local_moment(clock)
        when regexp_matches(zone, '^[A-Za-z]+/') then try_cast(clock || ' ' || zone as timestamptz)
        else make_timestamptz(epoch_us(clock) - 60000000::bigint * coalesce(
            60 * map {
                'z': 0, 'utc': 0, 'gmt': 0, 'cet': 1, 'cest': 2, 'eet': 2, 'eest': 3, 'jst': 9,
                'est': -5, 'edt': -4, 'cdt': -5, 'mst': -7, 'mdt': -6, 'pst': -8, 'pdt': -7
            }[lower(zone)],
            minutes_east(regexp_extract(
                zone,
                '(?i)^(?:utc|gmt)?([-+])([01]?\d)(?::?([0-5]\d))?(?: ?[(\[].*| [a-z]+)?$',
                ['sign', 'hours', 'minutes']
            ))
        ))
    end;
