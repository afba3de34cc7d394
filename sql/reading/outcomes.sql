-- One row per irregular row, with what becomes of it. Blank rows are left out.
create or replace temp table outcomes as
with tidy as (
    select *, list_transform(unpacked(cells), lambda cell: coalesce(trimmed(cell), '')) as words
    from parsed_rows
),

filled as (
    select *, list_filter(words, lambda word: word <> '') as filled
    from tidy
)

select
    * exclude (is_irregular, cells, words, filled, fault, problem, text, is_crawler),
    case
        when $has_skippable_rows and words = $header then 'skipped'
        when $has_skippable_rows and list_has_all(words, $header) then 'reordered'
        when fault is null and is_crawler then 'filtered'
        when fault is null and problem is null then 'loaded'
        when $has_skippable_rows and (is_total(filled[1]) or is_total(problem.cell)) then 'skipped'
        when $has_skippable_rows and suffix(problem.reason, 'is missing')
            and list_bool_or(list_transform(filled, lambda word: is_total(word))) then 'skipped'
        else 'rejected'
    end as outcome,
    coalesce(fault, problem.reason) as reason,
    if(fault is null, left(problem.cell, 60), null) as bad_cell,
    case
        when fault is not null or problem is not null
            then coalesce(text, array_to_string(words, $separator))
    end as text
from filled
where fault is not null or len(filled) > 0 or not $has_skippable_rows
