"""Fitting the ad model, and choosing its penalties."""
