"""Making text from users' files safe to print on a terminal."""


def printable(text: str) -> str:
    """The text without its control characters, which a terminal would obey."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
