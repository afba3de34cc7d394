-- One value per cell that holds a list or an object.

-- A list as JSON writes it, or as Python and DuckDB do: ['A', 'B'] and [A, B].
create or replace temp macro entries_of(cell) as
    case
        when regexp_matches(cell, '^\s*\[\s*["{]') then try(json_extract(cell, '$[*]'))
        else list_transform(try_cast(cell as varchar[]), lambda entry: to_json(entry))
    end;

create or replace temp macro json_member(value, pointer) as
    json_cell(json_extract_string(value, pointer), value, pointer);

-- The value of a name-value pair. Some exports wrap it in an object with a member for each type.
create or replace temp macro pair_value(pair) as
    list_filter(
        json_extract_string(pair, [
            '/value/string_value', '/value/int_value', '/value/double_value', '/value/float_value', '/value'
        ]),
        lambda value: value is not null
    )[1];

-- An object, or a list of names and values made into one.
create or replace temp macro as_object(cell) as
    case
        when not json_valid(cell) then null
        when prefix(cell, '{') then cell
        else '{' || array_to_string(list_transform(
            json_extract(cell, '$[*]'),
            lambda pair: to_json(coalesce(pair ->> 'name', pair ->> 'key')) || ':' || to_json(pair_value(pair))
        ), ',') || '}'
    end;

-- A word that only says "this is an event" is passed over, since another column then has the name.
create or replace temp macro event_name(cell) as
    if(cell in ('interaction', 'event'), null, trimmed(replace(cell, chr(0), '')));

-- For layouts, so that `Job Viewed` and `job_viewed` are the same event.
create or replace temp macro event_key(cell) as regexp_replace(lower(cell), '[^\pL\pN]', '', 'g');

-- The jobs that a page names as clicked: a list, one id, or none.
create or replace temp macro ids_in(cell) as
    case
        when coalesce(lower(cell), '') in ('', '0', 'false') then []
        when prefix(ltrim(cell), '[')
            then coalesce(list_transform(entries_of(cell), lambda id: json_member(id, '')), [cell])
        else [cell]
    end;

-- Whether a job is among those. If the page names none of its own jobs, the result is no valid flag.
create or replace temp macro is_among(is_named, names_any, line) as
    if(names_any and bool_or(is_named) over (partition by line) is not true, 'unknown', (is_named is true)::varchar);

-- For layouts: the text at a path in a cell that may hold JSON.
create or replace temp macro json_at(cell, path) as try(json_extract_string(cell, path));

-- For layouts: pay as an ad would write it, such as 45000-55000 USD per year.
create or replace temp macro amount_text(amount) as
    coalesce(float_text(try_cast(amount as double), 1e15), plain_id(amount::varchar));

create or replace temp macro salary_text(low, high, currency, period) as
    nullif(concat_ws('-', amount_text(low), if(amount_text(high) = amount_text(low), null, amount_text(high))), '')
    || concat(' ' || currency, ' per ' || nullif(lower(period), ''));
