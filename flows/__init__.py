"""Prefect flows, and the runtime that they share.

Prefect reads its settings when it is imported, so our defaults are set here, before any flow
imports it. The same goes for OpenMP. They do not replace a value that the user has set.
"""

import os

_DEFAULTS = {
    # No telemetry.
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    # The terminal shows our own notes; Prefect's log is kept for its UI.
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
    # A kernel's idle threads spin for milliseconds, which on a busy machine stalls the others.
    "GOMP_SPINCOUNT": "3000",
}
for _name, _value in _DEFAULTS.items():
    os.environ.setdefault(_name, _value)
