"""Event streams and pages of results: files whose records are not each one row of one kind.

`records` stores them once. `sorting` decides by their event names which are views, clicks or jobs.
`parts` makes a table of each kind, with a row for each entry of a list, to be read as a plain file.
"""
