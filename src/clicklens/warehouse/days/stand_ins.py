"""Keep a forgotten user's flood out of the models, without anything that leads back to the id.

`forget` notes the user's events of each day on which any were left out. An event is noted by its
other fields, so it is recognised when its file is read again. Whenever the day is judged, those
events get one made-up user for that day, the *stand-in*, to whom the usual rules apply.
"""

from collections.abc import Collection
from datetime import date

from clicklens.warehouse.storage.catalog import Catalog, Logged
from clicklens.warehouse.storage.forgotten import MASK
from clicklens.warehouse.storage.session import Session

BLOCKED = f"{MASK} blocked"
"""The stand-in for a user who was in `floods.blocked_users`. Every stand-in starts with `MASK`."""

_FIELDS = "epoch_us(timestamp), job_id, view_id, search_id"
KEYS = {
    kind: f"md5(concat_ws(chr(31), {fields})) as key"
    for kind, fields in {"views": f"{_FIELDS}, position, clicked", "clicks": _FIELDS}.items()
}


def show_events(
    session: Session, catalog: Catalog, name: str, kind: str, logged: Logged, days: Collection[date]
) -> None:
    """As `Session.show_logged`, with the stand-ins that were noted for these days."""
    if not (parts := [part for day, part in catalog.stand_ins.items() if day in days]):
        session.show_logged(name, kind, logged)
        return
    session.show("stand_ins", "stand_ins", parts)
    session.show_logged(f"stored_{name}", kind, logged)
    session.view(f"keyed_{name}", f"select *, {KEYS[kind]} from stored_{name}")
    session.run("with_stand_ins")
    session.view(name, f"from with_stand_ins('keyed_{name}', '{kind}')")
