"""Using a trained model: scores for ads, and their order for a query. Imports no Prefect."""
