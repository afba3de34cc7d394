-- One value per cell: the day of a moment, and the moment of a clock time, in the session's zone.
create or replace temp macro local_day(moment) as moment::date;
create or replace temp macro local_moment(clock) as clock::timestamptz;
