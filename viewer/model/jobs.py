"""Background work, stored under the inputs that it was computed from.

The window never receives a result. On every refresh it asks for what the current state needs, by
a key made of that state, so a result for another image or ROI has no way to reach a pane. Work
that a refresh no longer asks for is cancelled.
"""

import itertools
import logging
import queue
import threading
import time
import traceback
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from engine.errors import CancelledError, MammoviewError
from engine.progress import Progress
from viewer.model.housekeeping import return_free_memory, yield_to_the_window

Value = TypeVar("Value")
# A job may hold arrays and plain values only: a Qt object that is freed on a worker crashes the process.
Job = Callable[[Progress, threading.Event], Value]
NOW, SOON, SPARE = range(3)
_PROGRESS_INTERVAL = 0.2  # seconds


@dataclass(eq=False)
class Outcome(Generic[Value]):
    """Pending until it has a value or an error."""

    priority: int
    job: Job[Value] | None
    keep: bool
    value: Value | None = None
    error: MammoviewError | None = None
    progress: float = 0.0
    cancel: threading.Event = field(default_factory=threading.Event)

    @property
    def pending(self) -> bool:
        return self.value is None and self.error is None


class Jobs:
    """Each lane is a thread. All methods belong to the GUI thread; `wake` is called from the lanes."""

    def __init__(self, wake: Callable[[], None], budget: int = 500 << 20) -> None:
        self._wake, self._budget = wake, budget
        self._outcomes: dict[Hashable, Outcome[Any]] = {}  # the least recently wanted first
        self._wanted: set[Hashable] = set()
        self._lanes: dict[str, queue.PriorityQueue[tuple[int, int, Outcome[Any] | None]]] = {}
        self._threads: list[threading.Thread] = []
        self._order = itertools.count()
        self._waiting: list[Outcome[Any]] = []
        self._due: list[tuple[str, Outcome[Any]]] = []  # held back, so that a refresh has the cores to itself
        self._waited = False

    def want(
        self, key: Hashable, lane: str, job: Job[Value], priority: int = NOW, keep: bool = True
    ) -> Outcome[Value]:
        """The outcome for `key`, starting `job` at the next `sweep` if there is none.

        With `keep` it outlives its use, as memory allows.
        """
        outcome = self._outcomes.pop(key, None) or Outcome(SPARE + 1, job, keep)
        self._outcomes[key] = outcome
        self._wanted.add(key)
        if outcome.pending:
            if priority < outcome.priority:
                outcome.priority = priority
                self._due.append((lane, outcome))
            if priority == NOW:
                self._waiting.append(outcome)
        return outcome

    def peek(self, key: Hashable) -> Any:
        outcome = self._outcomes.get(key)
        return outcome and outcome.value

    def sweep(self) -> None:
        """End a refresh: start new work and drop the unwanted, keeping what is finished within the budget."""
        size = sum(getattr(outcome.value, "nbytes", 0) for outcome in self._outcomes.values())
        for key, outcome in list(self._outcomes.items()):
            if key not in self._wanted and (outcome.value is None or not outcome.keep or size > self._budget):
                size -= getattr(outcome.value, "nbytes", 0)
                self._outcomes.pop(key).cancel.set()
        for lane, outcome in self._due:
            self._lane(lane).put((outcome.priority, next(self._order), outcome))
        self._due = []
        self._waited, self._waiting, self._wanted = bool(self._waiting), [], set()

    @property
    def waiting(self) -> bool:
        """Whether this refresh has so far asked for something urgent that is not ready."""
        return bool(self._waiting)

    @property
    def settled(self) -> bool:
        """Whether the last refresh got everything urgent that it asked for."""
        return not self._waited

    @property
    def idle(self) -> bool:
        return not any(outcome.pending for outcome in self._outcomes.values())

    def close(self) -> None:
        for outcome in self._outcomes.values():
            outcome.cancel.set()
        for lane in self._lanes.values():
            lane.put((-1, next(self._order), None))
        for thread in self._threads:
            thread.join()
        self._outcomes.clear()

    def _lane(self, name: str) -> "queue.PriorityQueue[tuple[int, int, Outcome[Any] | None]]":
        if name not in self._lanes:
            self._lanes[name] = queue.PriorityQueue()
            self._threads.append(threading.Thread(target=self._serve, args=(name,), name=name, daemon=True))
            self._threads[-1].start()
        return self._lanes[name]

    def _serve(self, name: str) -> None:
        yield_to_the_window()
        while self._run(self._lanes[name].get()[2]):
            if self._lanes[name].empty():
                return_free_memory()

    def _run(self, outcome: Outcome[Any] | None) -> bool:
        if outcome is None:
            return False
        job, outcome.job = outcome.job, None  # a promoted job is in its queue twice
        if job is None or outcome.cancel.is_set():
            return True
        reported = time.monotonic()

        def progress(done: float) -> None:
            nonlocal reported
            if time.monotonic() - reported > _PROGRESS_INTERVAL:
                outcome.progress, reported = done, time.monotonic()
                self._wake()

        try:
            outcome.value = job(progress, outcome.cancel)
        except CancelledError:
            return True
        except MammoviewError as error:
            outcome.error = type(error)(str(error))  # without the traceback, which holds arrays
        except Exception as error:
            # Only the stack is logged: the message could quote a path or a patient's name.
            stack = "".join(traceback.format_tb(error.__traceback__))
            logging.getLogger("mammoview").error("unexpected %s\n%s", type(error).__name__, stack)
            outcome.error = MammoviewError(f"unexpected {type(error).__name__}: {error}")
        self._wake()
        return True
