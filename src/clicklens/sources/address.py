"""A source's path or URL, filled in from the environment, and messages without its secrets."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote, unquote

from clicklens.errors import ClicklensError, UsageError
from clicklens.settings.sources import PASSWORD, LogSource
from clicklens.sources.fetched import SourceUnavailableError

DAY = re.compile(r"'\$day'|\$day\b|\$\{day\}")
_VARIABLE = re.compile(r"\$\{(?!day\})(\w+)\}|\$([A-Z_][A-Z0-9_]*)\b")
_SECRET_NAME = re.compile("PASS|PWD|SECRET|TOKEN|KEY|AUTH|CREDENTIAL")
_SHORTEST_SECRET = 4


class Address:
    def __init__(self, source: LogSource) -> None:
        self.name = source.name
        self.secrets: list[str] = []  # those that the address itself holds
        given = source.path or source.database
        assert given is not None

        def filled(match: re.Match[str]) -> str:
            if (variable := match[1] or match[2]) not in os.environ:
                raise UsageError(f"The source {source.name} needs the variable {variable}. Set it.")
            is_password = match.string[match.start() - 1 :][:1] + match.string[match.end() :][:1]
            value = os.environ[variable]
            if _is_secret(variable):
                self.secrets.append(value)
            return quote(value, safe="") if is_password == ":@" else value

        self.text = _VARIABLE.sub(filled, given.get_secret_value())
        for password in (found["secret"] for found in PASSWORD.finditer(self.text)):
            self.secrets += [password, unquote(password)]

    def without_own_secrets(self, path: str) -> str:
        """For a file's stored name, which must not change with the rest of the environment."""
        return _masked(path, self.secrets)

    def hide(self, message: str) -> str:
        """A driver may also quote a secret that it has read from the environment by itself."""
        others = [value for name, value in os.environ.items() if _is_secret(name)]
        return _masked(message, self.secrets + others)

    @contextmanager
    def explaining_errors(self, extra: str) -> Iterator[None]:
        """Turn a driver's error into a message, without the traceback that holds the URL."""
        try:
            yield
        except ClicklensError:
            raise
        except ImportError as error:
            raise ClicklensError(
                f"The source {self.name} needs a driver: {self.hide(str(error))}. The {extra} "
                "extra of clicklens has the usual one."
            ) from None
        except Exception as error:
            # SQLAlchemy wraps a driver's error, and fsspec calls any HTTP error a missing file.
            inner = error.__cause__ if isinstance(error, FileNotFoundError) else None
            cause = self.hide(str(getattr(error, "orig", inner) or error)).strip().rstrip(".")
            raise SourceUnavailableError(
                f"The source {self.name} could not be read, so nothing was loaded: {cause}."
            ) from None


def _is_secret(variable: str) -> bool:
    return variable not in ("PWD", "OLDPWD") and _SECRET_NAME.search(variable) is not None


def _masked(text: str, secrets: list[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "***")
    return text
