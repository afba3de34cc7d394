"""The record of state, from the files in which formats 1 and 2 kept its parts.

Those are the log of decisions in registry.json, a file for each night and trial under nights/, the
footer of scores/latest.parquet, and the mark of an unfinished rollback. They hold causes only as
sentences, which the record quotes.

Today's record replaces registry.json. So one rename both completes the upgrade and stops earlier
releases, which refuse a registry of a newer format.
"""

import json
from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

Document = dict[str, Any]

_NIGHTS, _TRIALS, _ROLLBACK_MARK = "nights", "nights/trials", ".rollback"
_SCORES = "scores/latest.parquet"
_UNREADABLE = (OSError, ValueError, KeyError, TypeError, AttributeError)


def superseded_paths(root: Path) -> list[Path]:
    """What can be deleted once the record is stored in today's format."""
    return [root / _NIGHTS, root / _ROLLBACK_MARK]


def last_changes(root: Path) -> tuple[int, ...]:
    """Times that change whenever one of the old files, other than the registry, is replaced."""
    times = []
    for name in (_NIGHTS, _TRIALS, _SCORES, _ROLLBACK_MARK):
        with suppress(FileNotFoundError):
            times.append((root / name).stat().st_mtime_ns)
    return tuple(times)


def in_todays_format(root: Path, registry: Document | None) -> Document:
    """`registry` is the content of registry.json, which is absent until the first decision."""
    nights = _nights(root)
    decisions = _decisions(registry["entries"] if registry else [], nights)
    promotions = {one["model"]: one for one in reversed(decisions) if one["action"] == "promoted"}
    for night in nights:
        # Running an old day again used to record "accepted" for a model that had gone live.
        if night["decision"] and night["decision"]["action"] == "accepted":
            night["decision"] = promotions.get(night["model"], night["decision"])

    changes = [one for one in decisions if one["action"] in ("promoted", "rolled back")]
    live = changes[-1]["model"] if changes else None
    published = (_in_scores_file(root) or _in_nights(root, nights)) if live else None
    is_behind = False
    if published and published["model"] != live:  # a change of model was killed halfway
        published, is_behind = published | {"model": live, "ranker": None}, True
    is_rollback = bool(decisions) and decisions[-1]["action"] == "rolled back"
    return {
        "decisions": decisions,
        "nights": {one["day"]: one for one in nights if not one["is_trial"]},
        "trials": {one["day"]: one for one in nights if one["is_trial"]},
        "published": published,
        "is_rollback_unfinished": is_rollback and (is_behind or _mark(root) == len(decisions)),
    }


def _decisions(entries: list[Document], nights: list[Document]) -> list[Document]:
    weak = {one["model"] for one in nights if one["decision"] and one["decision"].get("is_weak")}
    decisions, live = [], None
    for entry in entries:
        decision = {name: entry[name] for name in ("at", "action", "model", "day")}
        decision |= {"quote": entry["reason"], "is_weak": entry["model"] in weak}
        if entry["action"] == "rolled back":
            decision["replaced"] = live
        if entry["action"] in ("promoted", "rolled back"):
            live = entry["model"]
        decisions.append(decision)
    return decisions


def _nights(root: Path) -> list[Document]:
    """Format 1 kept trials among the real runs. A file that cannot be read counts as none."""
    nights = []
    for folder in (_NIGHTS, _TRIALS):
        for path in sorted((root / folder).glob("????-??-??.json")):
            with suppress(*_UNREADABLE):
                nights.append(_night(json.loads(path.read_bytes()), _written_at(path)))
    return nights


def _night(old: Document, at: datetime) -> Document:
    outcome, reason = old.pop("outcome"), old.pop("reason") or ""
    obstacle = {"kind": "quoted", "outcome": outcome, "text": reason}
    alerts = [
        {"kind": alert["kind"], "text": alert["message"], "is_fatal": alert["message"] in reason}
        for alert in old["alerts"]
    ]
    if decision := old["decision"]:
        decision.update(quote=decision["reason"], model=old["model"], day=old["day"], at=at)
    return old | {
        "at": at,
        "is_trial": old["is_trial"],
        "obstacle": None if outcome == "trained" else obstacle,
        "alerts": alerts,
    }


def _in_scores_file(root: Path) -> Document | None:
    """Format 2 named the sources of the scores in the footer. Format 1 named only the scores."""
    with suppress(*_UNREADABLE):
        footer, at = _footer(root / _SCORES), _written_at(root / _SCORES)
        if b"clicklens.sources" not in footer.metadata:
            return _traced(root, footer.metadata[b"clicklens.scores"].decode()) | {"at": at}
        sources: Document = json.loads(footer.metadata[b"clicklens.sources"])
        day = date.fromisoformat(footer.metadata[b"clicklens.day"].decode())
        return sources | {"day": day, "jobs": footer.num_rows, "at": at}
    return None


def _in_nights(root: Path, nights: list[Document]) -> Document | None:
    """What the last run published, for a workspace whose scores file is lost."""
    if scored := [night for night in nights if night.get("scores") and not night["is_trial"]]:
        with suppress(*_UNREADABLE):
            return _traced(root, scored[-1]["scores"]) | {"at": scored[-1]["at"]}
    return None


def _traced(root: Path, scores: str) -> Document:
    """Follow the manifests from a scores artifact back to its window."""

    def read(artifact: str) -> Any:
        return json.loads((root / "artifacts" / artifact / "manifest.json").read_bytes())

    inputs = read(f"scores/{scores}")["inputs"]
    filtered = read(inputs["features"])["inputs"]["filtered"]
    bounds = read(read(filtered)["inputs"]["snapshot"])["settings"]
    return {
        "model": inputs["model"].removeprefix("model/"),
        "features": inputs["features"].removeprefix("features/"),
        "day": bounds["day"],
        "window_days": bounds["window_days"],
        "jobs": _footer(root / "artifacts" / "scores" / scores / "scores.parquet").num_rows,
    }


def _mark(root: Path) -> int | None:
    """The number, from 1, of the decision whose rollback was under way."""
    with suppress(OSError, ValueError):
        return int((root / _ROLLBACK_MARK).read_text())
    return None


def _footer(path: Path) -> Any:
    import pyarrow.parquet as pq  # slow to import, and only an old workspace needs it

    return pq.read_metadata(path)


def _written_at(path: Path) -> datetime:
    return datetime.fromtimestamp(path.stat().st_mtime, UTC)
