"""Fitting the search model to logged searches, and validating it on later days."""
