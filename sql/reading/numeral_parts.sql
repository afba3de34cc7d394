-- One row per spelling that is neither a date nor a word for "missing": its value under each decimal mark.
create or replace temp macro read_with_point(text) as
    try_cast(translate(regexp_extract(
        regexp_replace(text, '^([$€£¥₹]|USD|EUR|GBP|CHF) ?| ?([$€£¥₹]|USD|EUR|GBP|CHF)$', '', 'g'),
        '^[-+]?([1-9]\d{0,2}([, '']\d{3})+|[1-9]\d?(,\d\d)+,\d{3}|\d*)(\.\d*)?([eE][-+]?\d{1,3})?$'
    ), ', ''', '') as double);

-- Accountants write -5 as (5) or 5-.
create or replace temp macro signed(text) as regexp_replace(text, '^\((.*\d.*)\)$|^(.*\d)-$', '-\1\2');

create or replace temp table numeral_parts as
select
    *,
    read_with_point(signed(ascii_marks(spelling))) as with_point,
    read_with_point(translate(signed(ascii_marks(spelling)), '.,', ',.')) as with_comma
from spellings
where type not in ('moment', 'moment_or_ordinal') and not list_contains($missing, lower(spelling))
