"""What a worker thread does on Linux so that the window stays quick and its memory flat."""

import ctypes
import os
import sys
import time

_NICENESS = 10  # more would leave it next to nothing beside a training run
_TRIM_INTERVAL = 3.0  # seconds
_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None
_trimmed = 0.0


def yield_to_the_window() -> None:
    """Busy workers outnumber the cores. Only on Linux is niceness a thread's own."""
    if sys.platform == "linux":
        os.nice(_NICENESS)


def return_free_memory() -> None:
    """glibc keeps the holes that large arrays leave, for each thread apart, and they add up."""
    global _trimmed
    if _trim and time.monotonic() - _trimmed > _TRIM_INTERVAL:
        _trimmed = time.monotonic()
        _trim(0)
