"""Giving each core a tile of its own, which is faster than sharing out every small matrix product."""

import itertools
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import TypeVar

import cv2
from threadpoolctl import ThreadpoolController

from engine.weights.torch_loader import linking

Item = TypeVar("Item")
# Found at import: on a worker, the search would hold up every thread while another loads a library.
_blas = ThreadpoolController().select(user_api="blas")
_users = 0
_limit = ExitStack()
CORES = cv2.getNumberOfCPUs()  # it heeds a container's quota
_free_cores = threading.Semaphore(CORES)  # more threads at work would only starve the window


@contextmanager
def _single_threaded_blas() -> Iterator[None]:
    """The setting belongs to the whole process, so the last caller to leave restores it."""
    global _users
    with linking:  # threadpoolctl looks up symbols
        if _users == 0:
            _limit.enter_context(_blas.limit(limits=1))
        _users += 1
    try:
        yield
    finally:
        with linking:
            _users -= 1
            if _users == 0:
                _limit.close()


def run_on_cores(
    work: Callable[[Item], object], items: Sequence[Item], on_progress: Callable[[float], None]
) -> None:
    """This thread works too, and calls `on_progress`. If that raises, work not yet begun is dropped."""
    waiting, finished = iter(items), itertools.count(1)

    def take_turns(report: Callable[[float], None]) -> None:
        try:
            for item in waiting:
                with _free_cores:
                    work(item)
                report(next(finished) / len(items))
        finally:
            list(waiting)  # after an error, leave nothing for the others

    on_progress(0.0)
    with _single_threaded_blas(), ThreadPoolExecutor(CORES) as pool:
        helpers = [pool.submit(take_turns, lambda done: None) for _ in range(min(CORES, len(items)) - 1)]
        take_turns(on_progress)
    for helper in helpers:
        helper.result()
    on_progress(1.0)
