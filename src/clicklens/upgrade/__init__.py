"""Convert what earlier releases stored, in formats 1 and 2, to today's format.

Only this package knows the old formats. Its functions take plain documents and write nothing, so an
old workspace also opens on a read-only mount. The first command that changes a document stores it
in today's format, in one atomic step.
"""
