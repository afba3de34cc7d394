"""What is live and why: the gate, the registry, run records, excluded days and publishing."""
