"""Recognise the ids of forgotten users without holding them."""

import hashlib
import re
import secrets

from pydantic import Field

from clicklens.warehouse.storage.entries import CatalogEntry

MASK = "(forgotten)"

_START = re.compile(r"(?<![^\W_])")  # no letter or digit comes before
_END = re.compile(r"(?![^\W_])")


class ForgottenUsers(CatalogEntry):
    salt: str
    digests: list[str] = Field(default_factory=list)
    """The SHA-256 of the salt followed by each id."""
    lengths: list[int] = Field(default_factory=list)
    """The lengths that occur among the ids, so that they can be found within a text."""

    @classmethod
    def nobody(cls) -> "ForgottenUsers":
        return cls(salt=secrets.token_hex(16))

    def add(self, user_id: str) -> None:
        self.digests = sorted({*self.digests, self._digest(user_id)})
        self.lengths = sorted({*self.lengths, len(user_id)})

    def masked(self, texts: list[str]) -> list[str]:
        """The texts, less each forgotten id that stands apart from other letters and digits."""
        digests = set(self.digests)
        return [self._mask(text, digests) for text in texts]

    def _mask(self, text: str, digests: set[str]) -> str:
        pieces, done = [], 0
        for start in (match.start() for match in _START.finditer(text)):
            for end in (start + length for length in reversed(self.lengths)):
                is_apart = done <= start and end <= len(text) and _END.match(text, end)
                if is_apart and self._digest(text[start:end]) in digests:
                    pieces += [text[done:start], MASK]
                    done = end
        return "".join([*pieces, text[done:]])

    def _digest(self, user_id: str) -> str:
        return hashlib.sha256((self.salt + user_id).encode(errors="replace")).hexdigest()
