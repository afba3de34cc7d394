"""From cells of text to typed values, and an account of the rows that could not be read."""
