"""The search model and its features."""
