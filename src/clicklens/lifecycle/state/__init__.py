"""The one record of a workspace's state, and the values that it holds."""
