"""A ranking in an employer's words: similar ads, plain reasons, and changes that may help."""
