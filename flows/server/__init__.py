"""The Prefect server and its deployments."""
