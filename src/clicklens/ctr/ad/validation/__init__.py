"""Evaluating a model on jobs that it did not learn from."""
