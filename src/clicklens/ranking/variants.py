"""Which searches form the control group, whose ads stay in the caller's order."""

from hashlib import blake2b

MODEL, CONTROL = "model", "control"


def variant_of(user_id: str | None, search_id: str, control_share: float) -> str:
    """The same user always gets the same variant, on any machine and under any model.

    Raising the share only adds users to the control group.
    """
    unit = f"user {user_id}" if user_id else f"search {search_id}"
    # Our own hash, so that the groups are unrelated to those of a board's other experiments.
    digest = blake2b(unit.encode(), digest_size=8, person=b"clicklens").digest()
    return CONTROL if int.from_bytes(digest) < control_share * 2**64 else MODEL
