"""What is served, and the files that are derived from the record of state."""
