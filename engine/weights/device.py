"""Choosing where a model runs."""

import ctypes
import sys
from typing import TYPE_CHECKING

from engine.errors import InputError
from engine.weights.torch_loader import library_folder, linking, load_torch

if TYPE_CHECKING:
    import torch

_CUDA_DRIVER = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"


def choose_device(name: str | None = None) -> "torch.device":
    """The named device, or the GPU if there is one."""
    load_torch()
    import torch

    if name is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"the device '{name}' is not available: {str(error).splitlines()[0]}") from error
    return device


def is_cpu(name: str | None) -> bool:
    """Whether `choose_device` gives the CPU. Where that is plain, it spares the second that torch takes."""
    if name == "cpu" or (name is None and not _may_have_gpu()):
        return True
    return choose_device(name).type == "cpu"


def _may_have_gpu() -> bool:
    if any(library_folder().glob("*torch_hip*")):
        return True
    if not any(library_folder().glob("*torch_cuda*")):
        return False
    try:
        with linking:
            ctypes.CDLL(_CUDA_DRIVER)
    except OSError:
        return False
    return True
