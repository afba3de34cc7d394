"""Which days are run, on which window, and what stops a day."""
