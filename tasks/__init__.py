"""Prefect tasks: each reads artifacts, calls the library and writes an artifact."""
