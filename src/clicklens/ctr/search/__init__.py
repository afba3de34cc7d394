"""Ordering ads for the query at hand."""
