-- One row per day of a click and number of days until its application.
select day, delay, day + delay as applied_on, sum(applications)::double as applications
from application_exposures
group by day, delay
