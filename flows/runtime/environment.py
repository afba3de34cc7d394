"""The environment in which Prefect runs. It reads its settings from there, as it is imported."""

import gc
import hashlib
import os
import re
import urllib.request
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from types import ModuleType

from clicklens.console import warn
from clicklens.errors import ClicklensError
from clicklens.store.workspace import Workspace

_USABLE_PROXY = re.compile(r"(?i)((https?|socks5h?)://)?[^/]*/?")


@contextmanager
def environment(variables: Mapping[str, str]) -> Iterator[None]:
    """Set variables for the block, for this process and those that it starts."""
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(before)


@contextmanager
def prefect_environment(workspace: Workspace) -> Iterator[None]:
    """Give Prefect a home that no other workspace shares, and leave it the user's profiles."""
    users_home = Path(os.path.expanduser(os.environ.get("PREFECT_HOME") or "~/.prefect"))  # noqa: PTH111
    home = workspace.prefect_home
    if os.environ.get("PREFECT_HOME") and users_home.resolve() != home:
        key = hashlib.sha256(os.fsencode(workspace.root)).hexdigest()[:12]
        home = users_home.resolve() / "clicklens" / key
    home.mkdir(parents=True, exist_ok=True)
    profiles = os.environ.get("PREFECT_PROFILES_PATH") or users_home / "profiles.toml"
    variables = {"PREFECT_HOME": str(home), "PREFECT_PROFILES_PATH": str(profiles)}
    with environment(variables | _without_unusable_proxies()):
        yield


def prefect_setting(name: str) -> str | None:
    """A URL or password as Prefect finds it: in the environment, `.env`, TOML or a profile.

    Importing Prefect takes a second, and would delay the start of a server. So it is imported here
    only if one of its files could hold such a setting.
    """
    files = (os.environ["PREFECT_PROFILES_PATH"], ".env", "prefect.toml", "pyproject.toml")
    texts = (Path(file).read_bytes() for file in files if Path(file).is_file())
    if name in os.environ or not any(re.search(rb"(?i)url|auth_string", text) for text in texts):
        return os.environ.get(name) or None
    settings = import_quickly("prefect.settings").Settings()
    return settings.to_environment_variables(exclude_unset=True).get(name) or None


def import_quickly(module: str) -> ModuleType:
    """Import Prefect and then `module` with the garbage collector off, which halves the time."""
    gc.disable()
    try:
        _import_prefect()
        return import_module(module)
    finally:
        gc.freeze()
        gc.enable()


def _import_prefect() -> None:
    try:
        import_module("prefect.context")  # this reads the settings
    except ValueError as error:
        raise ClicklensError(
            f"Prefect cannot read its settings ({type(error).__name__}). Check the PREFECT_ "
            f"variables, and any .env, prefect.toml or pyproject.toml in {Path.cwd()}."
        ) from None


def _without_unusable_proxies() -> dict[str, str]:
    """Prefect's client fails on a kind of proxy that it does not support, even an unused one."""
    blanked: dict[str, str] = {}
    for scheme, proxy in urllib.request.getproxies().items():
        if scheme in ("http", "https", "all") and not _USABLE_PROXY.fullmatch(proxy):
            name = f"{scheme}_proxy"
            warn(f"{name.upper()} is ignored: a proxy must be http://, https:// or socks5://.")
            blanked |= {name: "", name.upper(): ""}
    return blanked
