-- One value per cell: what zoned.sql defines, for UTC, where no row need consult a calendar.
create or replace temp macro local_day(moment) as make_timestamp(epoch_us(moment))::date;
create or replace temp macro local_moment(clock) as make_timestamptz(epoch_us(clock));
