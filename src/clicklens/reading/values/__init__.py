"""Converts cells of text to typed values, and counts the rows that could not be read."""
