"""Where rows come from, beside the logs folder: other folders, object stores and databases.

A source's new rows are fetched as files, which the warehouse then loads like any other. The files
are deleted afterwards. What stays is a receipt for each, under the name that it was loaded by.
"""

from clicklens.sources.fetched import Delivery, FetchedFile, SourceUnavailableError
from clicklens.sources.fetching import fetching

__all__ = ["Delivery", "FetchedFile", "SourceUnavailableError", "fetching"]
