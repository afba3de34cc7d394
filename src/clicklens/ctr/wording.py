"""How every page and command speaks of a model's gain."""

ONE_RATE = "giving every ad the same click rate"


def less_error(gain: float) -> str:
    """`5.0% less error`, or for a negative gain `5.0% more error`."""
    size = f"{abs(gain):.1%}" if abs(gain) >= 0.0005 else "under 0.1%"
    return f"{size} {'more' if gain < 0 else 'less'} error"
