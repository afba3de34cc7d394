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

create or replace temp macro names_job(cell, job_id) as
    cell = job_id or list_contains(list_transform(entries_of(cell), lambda id: id ->> '$'), job_id);

-- Whether a job is among those that its page names as clicked. If the cell names none of the
-- page's jobs, the result is the cell in brackets, which is later rejected as an invalid flag.
create or replace temp macro is_among(job_id, cell, line) as
    case
        when coalesce(lower(cell), '') in ('', '[]', '0', 'false') then 'false'
        when bool_or(names_job(cell, job_id)) over (partition by line) then names_job(cell, job_id)::varchar
        else '[' || cell || ']'
    end;
