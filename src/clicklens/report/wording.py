"""Numbers and lists in sentences, and words that pages share."""

from collections.abc import Sequence

WHAT_MATTERS = "What matters most for a click"
NO_PROMISES = "The findings are patterns, not promises: editing an ad may gain less than is shown."


def count(number: int, noun: str) -> str:
    """`1 row`, `1,200 rows`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def needing_attention(number: int) -> str:
    return f"{count(number, 'thing')} {'needs' if number == 1 else 'need'} attention."


def listed(names: Sequence[str]) -> str:
    """`a`, `a and b`, `a, b and c`."""
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
