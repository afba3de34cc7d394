"""Turns a file's bytes into a `RawTable`: a header, and rows of text cells that SQL can read."""
