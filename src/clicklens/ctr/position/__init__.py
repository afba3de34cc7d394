"""How the chance of being seen falls with the position. Both models allow for it."""
