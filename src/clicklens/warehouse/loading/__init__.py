"""From log files to stored parts: find the files, tell which are new, and parse those."""
