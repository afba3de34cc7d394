"""The ad model and its parts: level over time, position curve, posterior, explanations."""
