"""A workspace on disk: its paths, its lock and its artifacts."""
