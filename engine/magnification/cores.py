"""Giving each core a tile of its own, which is faster than sharing out every small matrix product."""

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
    """`on_progress` is called on this thread. If it raises, work that has not begun is dropped."""

    def in_turn(item: Item) -> None:
        with _free_cores:
            work(item)

    on_progress(0.0)
    with _single_threaded_blas():
        pool = ThreadPoolExecutor(CORES)
        try:
            for done, _ in enumerate((pool.map if len(items) > 1 else map)(in_turn, items), 1):
                on_progress(done / len(items))
        finally:
            pool.shutdown(cancel_futures=True)
