"""Which ads hold the words of a query, and how well each answers it."""
