"""The steps of the daily flow."""
