-- One row per spelling that values/spellings.py has read: its value as text, or why it has none.
create or replace temp table readings as
select unnest(
    from_json($readings, '[{"field": "text", "spelling": "text", "value": "text", "reason": "text"}]'),
    recursive := true
)
