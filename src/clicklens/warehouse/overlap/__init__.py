"""What counts where two files cover the same time. Their rows decide, or else `overlap` does.

The stored rows that count never hold an event or a count twice. `settling` keeps it so: it compares
each new file with those that count, and leaves out what is repeated or corrected. `events`,
`counts` and `jobs` each judge a pair of files of their kind. If one of them cannot tell, the new
file is held back whole. docs/storage.md has the rule as a table.
"""
