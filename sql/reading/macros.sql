-- One value per cell. `plain_TYPE` reads the spelling that programs write, cheaply, and gives null
-- for any other; those are left to moments.sql and numerals.sql.

-- UTC is a special case because it needs no slow calendar look-up.
create or replace temp macro local_day(moment) as
    if(current_setting('TimeZone') = 'UTC', make_timestamp(epoch_us(moment))::date, moment::date);

create or replace temp macro moment_in(clock, zone) as
    if(zone = 'UTC', make_timestamptz(epoch_us(clock)), timezone(zone, clock));

-- Ten minutes allow for a clock that runs fast at midnight.
create or replace temp macro is_future(moment) as
    moment >= ((now() + interval 10 minutes)::date + 1)::timestamptz;

-- Exports write a date as midnight, of UTC or of the offset that follows it.
create or replace temp macro day_at_utc_midnight(moment) as
    if(epoch_us(moment) % 86400000000 = 0, make_timestamp(epoch_us(moment))::date, null);

create or replace temp macro day_at_midnight(cell) as
    case
        when strlen(cell) > 10 and regexp_matches(cell, '^.{10}[T ]00:00(:00(\.0+)?)?([ Z+-]|$)')
            then try_cast(cell[:10] as date)
    end;

create or replace temp macro calendar_day(moment) as
    coalesce(day_at_utc_midnight(moment), local_day(moment));

create or replace temp macro tidied(cell) as
    trim(
        replace(replace(nfc_normalize(cell), chr(160), ' '), chr(0), ''),
        e' \t\n\r' || chr(8203) || chr(12288)  -- and the zero-width and ideographic spaces
    );

create or replace temp macro trimmed(cell) as
    case
        -- ASCII text without padding needs no work.
        when cell >= '!' and strlen(cell) = length(cell)
            and not (suffix(cell, ' ') or suffix(cell, chr(9)) or suffix(cell, chr(10))) then cell
        when cell <> '' then nullif(tidied(cell), '')
    end;

create or replace temp macro plain_text(cell) as
    case when cell <> 'NULL' and cell <> '\N' then trimmed(cell) end;

create or replace temp macro is_total(cell) as
    regexp_matches(
        cell,
        '(?i)^\s*((grand |sub-? ?)?totals?|sum|summe|gesamt(summe|ergebnis)?|total g[eé]n[eé]ral|totaal'
        '|totale|итого|всего|合計|合计|总计|합계)\s*(([:(]|- |for ).*)?$'
    );

create or replace temp macro is_sheet_error(cell) as regexp_full_match(cell, '#+|#[A-Z/0]+[!?]|#NV|Err:\d+');

-- An id is any text but a word for "missing", a total, a spreadsheet's error, a rounded number, a
-- list or an object. The first test passes most ids, and is quicker than the patterns.
create or replace temp macro plain_id(cell) as
    case
        when not contains(cell, '+') and not contains(cell, ':') and (
            cell between '0' and ':' or right(cell, 1) between '0' and '9' or (strlen(cell) > 20 and cell between 'a' and 'g')
        ) then trimmed(cell)
        when cell like '="_%"' then cell[3:-2]  -- exports write this so that a spreadsheet keeps the zeros of 007
        when not regexp_matches(
            cell,
            '^\s*(?:(?i:null|none|nan|n/a|undefined|\(not set\)|(?:grand |sub)?totals?(?::.*)?)|NA|<NA>|\\N|--?|–|—'
            '|#N/A|#[A-Z/0]+[!?]|\d(?:[.,]\d+)?[eE]\+[1-9]\d|(?s:\[.*\]|\{(?:.*[":,].*)?\}))\s*$'
        ) then trimmed(cell)
    end;

create or replace temp macro is_iso(cell) as
    cell >= '1971' and cell < '2100' and cell like '____-__-__%';

create or replace temp macro is_epoch(cell) as cell is null or not contains(cell, '-');

-- `zone` is that of a time without an offset. A date alone is always a day of the session's zone.
create or replace temp macro plain_moment(cell, zone) as
    case
        when is_iso(cell) then case
            when strlen(cell) = 10 then moment_in(try_cast(cell as timestamp), current_setting('TimeZone'))
            when strlen(cell) < 16 then null
            when suffix(cell, 'Z') or suffix(cell, ' UTC') then try_cast(cell as timestamptz)
            -- Any other zone name is left out: DuckDB would guess what IST or BST means.
            when right(cell, 1) > '9' then null
            when contains(cell, '+') or cell like '____-__-__%-%' then try_cast(cell as timestamptz)
            else moment_in(try_cast(cell as timestamp), zone)
        end
        when prefix(cell, '1') and strlen(cell) in (10, 13, 16) and not contains(cell, '.')
            then make_timestamptz(
                try_cast(cell as bigint)
                * case strlen(cell) when 10 then 1000000 when 13 then 1000 else 1 end
            )
        when regexp_full_match(cell, '1\d{9}\.\d+') then to_timestamp(cell::double)
    end;

create or replace temp macro plain_count(cell) as
    case
        when try_cast(cell as uinteger)::varchar = cell then try_cast(cell as bigint)
    end;

create or replace temp macro plain_position(cell) as
    case
        when (strlen(cell) <= 2 and cell between '1' and '99')
            or (try_cast(cell as usmallint)::varchar = cell and (cell <> '0' or getvariable('first_position') = 0))
            then try_cast(cell as integer) + 1 - getvariable('first_position')
    end;

-- Eight digits may be a date.
create or replace temp macro plain_moment_or_ordinal(cell, zone) as
    case
        when strlen(cell) <= 7 or strlen(cell) = 9 then make_timestamptz(plain_count(cell) * 1000000)
        else plain_moment(cell, zone)
    end;

-- 1.234 is not plain: its point may group thousands.
create or replace temp macro plain_number(cell) as
    case
        when cell like '%.___' and regexp_full_match(cell, '\s*[-+]?[1-9]\d{0,2}\.\d{3}') then null
        when suffix(cell, ' ') or contains(cell, '_') then null
        when isfinite(try_cast(cell as double)) then try_cast(cell as double)
    end;

create or replace temp macro plain_price(cell) as
    case when not contains(cell, '-') then plain_number(cell) end;

create or replace temp macro plain_flag(cell) as
    case
        when cell in ('0', 'false', 'False', 'FALSE') then false
        when cell in ('1', 'true', 'True', 'TRUE') then true
    end;

-- A row's cells as one text: a column of lists is slow to store even when all of it is null.
create or replace temp macro packed(cells) as
    list_aggregate(list_transform(cells, lambda cell: coalesce(cell, '')), 'string_agg', e'\r\b');

create or replace temp macro unpacked(cells) as string_split(cells, e'\r\b');

-- The phone maker Cubot is not a bot.
create or replace temp macro is_crawler(user_agent, pattern) as
    case
        when not regexp_matches(user_agent, pattern) then false
        else coalesce(regexp_matches(replace(lower(user_agent), 'cubot', ''), pattern), false)
    end;

-- 7.0 is 7, so that an id stays itself in a column that gaps have turned into floats.
create or replace temp macro float_text(value, exact) as
    case
        when isnan(value) then null
        when abs(value) >= exact then printf('%.16e', value::double)
        when value = trunc(value) then value::bigint::varchar
        else value::varchar
    end;

create or replace temp macro json_cell(cell, record, pointer) as
    case
        when suffix(cell, '.0') and json_type(record, pointer) = 'DOUBLE'
            then float_text(try_cast(cell as double), 9007199254740992)
        else replace(cell, e'\r\n', e'\n')
    end;

-- Replaces full-width and typographic digits, marks and spaces with those of ASCII.
create or replace temp macro ascii_marks(cell) as
    translate(cell, '０１２３４５６７８９／：．，－−’', '0123456789/:.,--''').regexp_replace('[\s\pZ]+', ' ', 'g');

create or replace temp macro occurrences(text, part) as
    (strlen(text) - strlen(replace(text, part, ''))) // strlen(part);

-- Counts the line breaks in a record of several lines. Also gives the record's text if it has so
-- many separators that its lines may be rows which two stray quotes have joined.
create or replace temp macro line_breaks(text, separator, width) as
    {
        'breaks': occurrences(text, chr(10))::integer,
        'text': case
            -- Prose has a space after its commas.
            when occurrences(text, separator) - occurrences(text, separator || ' ') >= 2 * (width - 1)
                or occurrences(text, separator) = (occurrences(text, chr(10)) + 1) * (width - 1)
                then text
        end
    };

-- A timestamp from two columns, unless the second has a date of its own.
create or replace temp macro dated(day, time) as
    case
        when regexp_matches(time, '^\s*\d\d?:\d\d') then trim(day) || ' ' || trim(time)
        else time
    end;

create or replace temp macro named_cells(names, cells) as
    map_from_entries(list_filter(list_zip(names, cells), lambda entry: entry[2] is not null));
