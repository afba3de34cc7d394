"""The clicklens.yaml of a new workspace: every default, commented out."""

from importlib.resources import files

_PREFACE = """\
## The settings of this workspace, all at their defaults. To change one, take the "# " off its
## line and off the lines of the sections that hold it.

"""


def settings_template() -> str:
    defaults = files("clicklens.config").joinpath("default.yaml").read_text("utf-8")
    return _PREFACE + "".join(map(_commented, defaults.splitlines()))


def _commented(line: str) -> str:
    """An explanation gets "##" and a setting "# ", so that the two are easy to tell apart."""
    if line.lstrip().startswith("#"):
        return line.replace("#", "##", 1) + "\n"
    return f"# {line}\n" if line else "\n"
