"""Importing torch only once it is needed, and without freezing the other threads."""

import ctypes
import importlib.util
import os
import sys
import threading
from pathlib import Path

_LIBRARIES = ("libtorch_global_deps.so", "libtorch_cpu.so", "libtorch.so", "libtorch_python.so")
_lock = threading.Lock()
# Hold it around calls into the system's linker. One that waited there for torch would stop every thread.
linking = threading.Lock()


def load_torch() -> None:
    with _lock:
        if "torch" not in sys.modules:
            if sys.platform == "linux":
                _preload()
            importlib.import_module("torch")


def library_folder() -> Path:
    spec = importlib.util.find_spec("torch")
    assert spec and spec.origin
    return Path(spec.origin).parent / "lib"


def _preload() -> None:
    """Python holds its lock while it links an extension, but not during a call to the C library."""
    dlopen = ctypes.CDLL(None).dlopen
    dlopen.argtypes, dlopen.restype = (ctypes.c_char_p, ctypes.c_int), ctypes.c_void_p
    for name in _LIBRARIES:
        with linking:
            dlopen(os.fsencode(library_folder() / name), os.RTLD_NOW)
