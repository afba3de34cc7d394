"""Failures and alerts, sent to the `webhook` and to the services in `notify`.

A receiver that is down gives a warning and fails no run. Its URL holds a secret, so no message
shows more of it than the host or the service's name.
"""

import re
import ssl
from typing import Any, Literal
from urllib.parse import urlsplit

import httpx

from clicklens.atomic import to_json
from clicklens.console import warn
from clicklens.context import Context
from clicklens.errors import UsageError
from clicklens.printable import printable

Event = Literal["failure", "alert"]

_TIMEOUT_SECONDS = 10
_MAX_CHARACTERS = 10_000  # a longer text would flood a chat. The webhook gets all of it


def notify(context: Context, event: Event, text: str, **details: Any) -> None:
    """`details`, such as the day, become keys of the webhook's document."""
    settings, root = context.settings, context.workspace.root
    if settings.webhook:
        _post(settings.webhook, {"event": event, "text": text, "workspace": root, **details})
    day = f", {details['day']}" if "day" in details else ""
    for number, url in enumerate(settings.notify, 1):
        try:
            _send(
                _service(url, number),
                event,
                f"clicklens {event}: {root.name}{day}",
                printable(text),
            )
        except UsageError as error:
            warn(str(error))


def require_known_services(context: Context) -> None:
    """Refuse a mistyped URL now, and not on the night when an alert is due."""
    for number, url in enumerate(context.settings.notify, 1):
        _service(url, number)


def _post(url: str, document: dict[str, Any]) -> None:
    headers = {"Content-Type": "application/json"}
    trusted = ssl.create_default_context()  # the system's certificates, with a company's own
    try:
        with httpx.Client(verify=trusted, timeout=_TIMEOUT_SECONDS) as client:
            answer = client.post(url, content=to_json(document), headers=headers)
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        cause = str(error) if isinstance(error, httpx.ConnectError) else type(error).__name__
    else:
        if answer.is_success:
            return
        cause = f"it answered {answer.status_code} {answer.reason_phrase}"
        if answer.is_redirect:
            cause += ", and a redirect would lose the message. Set webhook to the final address"
    warn(f"The webhook at {urlsplit(url).hostname} did not take the message: {cause}.")


def _service(url: str, number: int) -> Any:
    from apprise import Apprise  # slow to import, and most runs send nothing

    if (service := Apprise.instantiate(url)) is None:
        raise UsageError(
            f"Entry {number} of the setting notify is not a URL that Apprise knows. "
            "https://appriseit.com/services/ has each service's form."
        )
    return service


def _send(service: Any, event: Event, title: str, text: str) -> None:
    from apprise import Apprise, NotifyFormat, NotifyType, OverflowMode

    if service.overflow_mode == OverflowMode.UPSTREAM:  # Discord, for one, refuses a long text
        service.overflow_mode = OverflowMode.SPLIT
    if len(text) > _MAX_CHARACTERS:
        text = f"{text[:_MAX_CHARACTERS]}... The rest is in the run's Logs."
    kind = NotifyType.FAILURE if event == "failure" else NotifyType.WARNING
    result = Apprise(service).notify(
        _without_mentions(text),
        _without_mentions(title),
        kind,
        body_format=NotifyFormat.TEXT,
        timeout=3 * _TIMEOUT_SECONDS,
    )
    if not result:
        warn(f"{service.service_name} did not take the message. Check its URL in notify.")


def _without_mentions(text: str) -> str:
    """A message can quote the logs. A zero-width space keeps `@everyone` from calling everyone."""
    return re.sub(r"<(?=[!#@])|(?<!\w)@", "\\g<0>\N{ZERO WIDTH SPACE}", text)
