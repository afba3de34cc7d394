"""Stored models on the warehouse's logs: monitoring, comparisons, the experiment and the replay."""
