"""From raw text to numbered words, appearance counts and embeddings."""
