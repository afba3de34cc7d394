"""From the bytes of a file to a `RawTable`: a header, and rows of text cells that SQL can read."""
