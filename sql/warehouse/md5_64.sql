-- The number that md5_number_lower gives, four times as fast: that one goes through a text of bits.
create or replace temp macro md5_64(text) as (md5_number(text) >> 64)::ubigint
