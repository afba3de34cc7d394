"""`clicklens init`."""

from importlib.resources import files

from clicklens.cli.invocation import Invocation, command

_PREFACE = """\
## The settings of this workspace, all at their defaults. To change one, take the "# " off its
## line and off the lines of the sections that hold it.

"""


@command
def init(call: Invocation) -> None:
    """Create a workspace, with a commented clicklens.yaml and a folder for logs."""
    from clicklens.atomic import replacing

    workspace = call.context.workspace
    workspace.logs.mkdir(parents=True, exist_ok=True)
    is_new = not workspace.settings_file.exists()
    if is_new:
        defaults = files("clicklens.config").joinpath("default.yaml").read_text("utf-8")
        with replacing(workspace.settings_file) as draft:
            draft.write_text(_PREFACE + "".join(map(_commented, defaults.splitlines())), "utf-8")
    call.emit(
        {"settings": workspace.settings_file, "logs": workspace.logs, "created": is_new},
        f"{'Wrote' if is_new else 'Kept the existing'} {workspace.settings_file}",
        f"Put your logs in {workspace.logs}, then run `clicklens run`.",
    )


def _commented(line: str) -> str:
    """An explanation gets "##" and a setting "# ", so that the two are easy to tell apart."""
    if line.lstrip().startswith("#"):
        return line.replace("#", "##", 1) + "\n"
    return f"# {line}\n" if line else "\n"
