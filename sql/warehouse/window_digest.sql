-- One row: a digest of the window's jobs that no order of rows can change.
select printf(
    '%016x',
    coalesce(bit_xor(md5_64(concat(is_active, fingerprint, chr(31), job_id))), 0)
) as digest
from window_versions
