"""Numbers in sentences."""


def count(number: int, noun: str) -> str:
    """`1 row`, `1,200 rows`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def needing_attention(number: int) -> str:
    return f"{count(number, 'thing')} {'needs' if number == 1 else 'need'} attention."
