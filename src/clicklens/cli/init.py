"""`clicklens init`."""

from clicklens.cli.invocation import Invocation, command


@command
def init(call: Invocation) -> None:
    """Create a workspace, with a commented clicklens.yaml and a folder for logs."""
    from clicklens.atomic import replacing
    from clicklens.settings.loading import settings_template

    workspace = call.context.workspace
    workspace.logs.mkdir(parents=True, exist_ok=True)
    is_new = not workspace.settings_file.exists()
    if is_new:
        with replacing(workspace.settings_file) as draft:
            draft.write_text(settings_template(), "utf-8")
    call.emit(
        {"settings": workspace.settings_file, "logs": workspace.logs, "created": is_new},
        f"{'Wrote' if is_new else 'Kept the existing'} {workspace.settings_file}",
        f"Put your logs in {workspace.logs}, then run `clicklens run`.",
    )
