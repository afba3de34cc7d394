-- One row per rejected row of a loaded file.
select file, line, reason, text
from stored.rejects
