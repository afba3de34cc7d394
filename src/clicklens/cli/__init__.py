"""The `clicklens` command."""
