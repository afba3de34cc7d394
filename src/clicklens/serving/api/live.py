"""The ranker that a worker answers from, replaced whenever another is published.

The workers map one copy of the artifact, in a temporary folder of the server's own. The original
will not do: if someone overwrote it, as `cp` does, a process that had it mapped would be killed.
"""

import logging
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from filelock import FileLock

from clicklens.atomic import is_intact, link_or_copy
from clicklens.context import Context
from clicklens.errors import ClicklensError
from clicklens.lifecycle.publishing.rankers import ModelAndWindow
from clicklens.serving.loading import open_ranker, with_ranker
from clicklens.serving.ranking import Ranker
from clicklens.store.artifacts import MANIFEST, Artifact, ArtifactStore

POLL_SECONDS = 0.25

log = logging.getLogger("uvicorn.error")


class Reloader:
    """Holds the ranker, and polls the record of state for a new one."""

    def __init__(self, context: Context, copies: ArtifactStore) -> None:
        self.context, self._copies = context, copies
        self.ranker: Ranker | None = None
        self.fault: str | None = None
        """The error, if the published ranker could not be loaded."""
        self._published: Artifact | ModelAndWindow | None = None

    @contextmanager
    def following(self) -> Iterator[None]:
        """Load what is published, and keep up with it in a thread while the block runs."""
        stopped = threading.Event()

        def follow() -> None:
            while not stopped.wait(POLL_SECONDS):
                self.refresh()

        self.refresh()
        threading.Thread(target=follow, daemon=True).start()
        try:
            yield
        finally:
            stopped.set()

    def refresh(self) -> None:
        """If anything goes wrong, the ranker that has worked so far stays."""
        try:
            with_ranker(self.context, None, self._follow)
            self.fault = None
        except Exception as error:
            if str(error) != self.fault:
                kept = f"Still serving model {self.ranker.version}." if self.ranker else ""
                is_explained = isinstance(error, ClicklensError | OSError)
                log.warning("%s %s", error, kept, exc_info=not is_explained)
            self.fault = str(error)

    def _follow(self, published: Artifact | ModelAndWindow) -> None:
        if published != self._published:
            self.ranker, self._published = self._load(published), published
            log.info("Serving model %s.", self.ranker.version)

    def _load(self, published: Artifact | ModelAndWindow) -> Ranker:
        with FileLock(self._copies.workspace.root / ".lock"):
            copy = self._copy(published)
            ranker = open_ranker(self.context, copy)
            for other in self._copies.of_kind(copy.kind):
                if other != copy:
                    shutil.rmtree(other.path)  # what is still mapped outlives its file
        ranker.warm_up()
        return ranker

    def _copy(self, published: Artifact | ModelAndWindow) -> Artifact:
        if isinstance(published, ModelAndWindow):
            return published.store_ranker(self.context, self._copies)
        copy = replace(published, path=self._copies.workspace.artifacts / str(published))
        if not copy.is_whole():
            shutil.rmtree(copy.path, ignore_errors=True)
            earlier = self._copies.of_kind(copy.kind)
            copy.path.mkdir(parents=True)
            for name, sha256 in published.manifest["files"].items():
                # After a refresh, all the large files are here already.
                same = (one.path / name for one in earlier if is_intact(one.path / name, sha256))
                if file := next(same, None):
                    link_or_copy(file, copy.path / name)
                else:
                    shutil.copyfile(published.file(name), copy.path / name)
            shutil.copyfile(published.path / MANIFEST, copy.path / MANIFEST)
        return copy
