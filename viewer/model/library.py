"""The studies that are open, filled by a scan that runs in the background."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence

from engine.images.header import Header
from engine.images.mark_store import MarkStore
from engine.images.scan import Skipped, scan
from engine.images.study import Catalog, Study
from viewer.model.housekeeping import yield_to_the_window

_WAKE_INTERVAL = 0.1  # seconds
_MOST_AT_ONCE = 500  # files for each refresh, which keeps it short


class _Scan:
    def __init__(self, paths: Sequence[str], wake: Callable[[], None]) -> None:
        self.found: deque[Header | Skipped] = deque()
        self.stop, self.done = threading.Event(), False
        self.thread = threading.Thread(target=self._run, args=(paths, wake), name="scan", daemon=True)
        self.thread.start()

    def _run(self, paths: Sequence[str], wake: Callable[[], None]) -> None:
        yield_to_the_window()
        woken = time.monotonic()
        try:
            for item in scan(paths):
                if self.stop.is_set():
                    break
                self.found.append(item)
                if time.monotonic() - woken > _WAKE_INTERVAL:
                    woken = time.monotonic()
                    wake()
        finally:
            self.done = True
            wake()


class Library:
    def __init__(self, store: MarkStore, wake: Callable[[], None]) -> None:
        self.catalog = Catalog()
        self.changed: dict[Study, None] = {}  # since the browser last looked, in order
        self._store, self._wake = store, wake
        self._scans: list[_Scan] = []
        self._newest: _Scan | None = None  # until it has found an image

    @property
    def scanning(self) -> bool:
        return bool(self._scans)

    def open(self, paths: Sequence[str]) -> None:
        self._newest = _Scan(list(paths), self._wake)
        self._scans.append(self._newest)

    def collect(self) -> tuple[Study, Header] | None:
        """Take in what has been found. Returns the first image of the latest opening, once."""
        first = None
        for running in list(self._scans):
            done = running.done
            for _ in range(min(len(running.found), _MOST_AT_ONCE)):
                item = running.found.popleft()
                if isinstance(item, Skipped):
                    self.catalog.add(item)
                    continue
                header = self._store.corrected(item)
                study = self.put(header)
                if running is self._newest:
                    first, self._newest = (study, header), None
            if running.found:
                self._wake()
            elif done:
                self._scans.remove(running)
        return first

    def put(self, header: Header) -> Study:
        study = self.catalog.add(header)
        assert study is not None
        self.changed[study] = None
        return study

    def close(self) -> None:
        for running in self._scans:
            running.stop.set()
            running.thread.join()
        self._scans, self._newest, self.catalog, self.changed = [], None, Catalog(), {}
