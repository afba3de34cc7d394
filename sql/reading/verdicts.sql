-- One row per row that was not plain, with what becomes of it. Blank rows have none.
create or replace temp table verdicts as
with tidy as (
    select *, list_transform(unpacked(cells), lambda cell: coalesce(trimmed(cell, false), '')) as words
    from respelled
),

filled as (
    select *, list_filter(words, lambda word: word <> '') as filled
    from tidy
)

select
    * exclude (is_doubtful, cells, words, filled, fault, problem, gap, text, is_crawler),
    case
        when $has_asides and words = $header then 'skipped'
        when $has_asides and list_has_all(words, $header) then 'reordered'
        when fault is null and is_crawler then 'filtered'
        when fault is null and problem is null then 'loaded'
        when $has_asides and (is_total(filled[1]) or is_total(problem.cell)) then 'skipped'
        when $has_asides and suffix(problem.reason, 'is missing')
            and list_bool_or(list_transform(filled, lambda word: is_total(word))) then 'skipped'
        else 'rejected'
    end as verdict,
    coalesce(fault, problem.reason, gap.reason) as reason,
    if(fault is null, left(problem.cell, 60), null) as culprit,
    case
        when fault is not null or problem is not null
            then coalesce(text, array_to_string(words, $separator))
    end as text
from filled
where fault is not null or len(filled) > 0 or not $has_asides
