"""Event streams and pages of results: files whose records are not each one row of one kind.

`records` stores them once. `classifier` decides by their event names which are views, clicks or
jobs. `parts` makes a table of each kind, with a row for each entry of a list, which is then read
like any other table.
"""
