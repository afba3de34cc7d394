-- One row: a digest of the window's applications that no order of rows can change. Null if there are none.
select bit_xor(md5_64(to_json(application_exposures)::varchar))::varchar
from application_exposures
