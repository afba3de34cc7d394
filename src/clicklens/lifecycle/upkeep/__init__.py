"""Keeping a workspace small and sound: pruning, forgetting users, and verifying."""
