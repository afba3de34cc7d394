"""What a workspace holds on disk: the warehouse, the artifacts and the model registry."""
