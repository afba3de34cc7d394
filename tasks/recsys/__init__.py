"""The steps of the recommender evaluation."""
