"""What a table means: its kind, and which of its columns holds each field."""
