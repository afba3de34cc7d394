"""A fair comparison of recommenders: splits, models, metrics and their uncertainty."""
