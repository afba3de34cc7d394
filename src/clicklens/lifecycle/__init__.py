"""A model's life in a workspace: which days are run, what goes live, and what is kept."""
