"""Click-through rates of job ads: features, validation, the model and its posterior."""
