"""The HTTP API.

`server` starts the worker processes. Each runs `app` on the ranker that `live` holds.
"""
