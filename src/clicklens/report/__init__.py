"""Reports: a page is plain data (`page`, `tables`, `charts`), which `html` and `markdown` render.

Nothing is imported here, so that a command which only exports a CSV file starts quickly.
"""
