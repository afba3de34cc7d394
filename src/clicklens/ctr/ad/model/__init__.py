"""The ad model and its parts: the level over time, the posterior, and explanations."""
