"""Failures and alerts, sent to the URL of the `webhook` setting."""

import urllib.request
from http.client import HTTPException
from typing import Any, Literal
from urllib.parse import urlsplit

from clicklens.atomic import to_json
from clicklens.console import warn
from clicklens.context import Context

_TIMEOUT_SECONDS = 10


def notify(context: Context, event: Literal["failure", "alert"], text: str, **details: Any) -> None:
    """Post one JSON document, whose `text` chat services show. A dead webhook fails no run."""
    url = context.settings.webhook
    if url is None:
        return
    document = {"event": event, "text": text, "workspace": context.workspace.root, **details}
    headers = {"Content-Type": "application/json"}
    try:
        request = urllib.request.Request(url, to_json(document).encode(), headers)
        urllib.request.urlopen(request, timeout=_TIMEOUT_SECONDS).close()
    except (OSError, HTTPException, ValueError) as error:
        # The rest of such a URL is often a secret.
        cause = getattr(error, "reason", type(error).__name__)
        warn(f"The webhook at {urlsplit(url).hostname} did not take the message: {cause}.")
