-- Whether a user's id stands for many visitors.
create or replace temp macro is_shared(user_id) as
    list_contains([lower(id) for id in getvariable('shared_ids')::varchar[]], lower(user_id)) is true
