"""Select the device on which this process runs its models, without importing torch where possible."""

import ctypes
import logging
import os
import re
from functools import cache

from harness.errors import HarnessError

logger = logging.getLogger(__name__)

DEVICE_VARIABLE = "MODHARNESS_DEVICE"
GRAPHS_VARIABLE = "MODHARNESS_CUDA_GRAPHS"
DEVICE_PATTERN = re.compile(r"auto|cpu|mps|cuda(:\d+)?")


def set_device(name: str) -> None:
    """Select the device of this process and its subprocesses.

    Args:
        name: "auto", "cpu", "cuda", "cuda:INDEX" or "mps".

    Raises:
        HarnessError: `name` is invalid, or the device is not usable.
    """
    _resolve_device(name)
    os.environ[DEVICE_VARIABLE] = name


def get_device() -> str:
    """Return the selected torch device: "cpu", "mps", or "cuda:INDEX" with this process's own index.

    Raises:
        HarnessError: `MODHARNESS_DEVICE` is invalid, or names a device that is not usable.
    """
    return _resolve_device(os.environ.get(DEVICE_VARIABLE) or "auto")


def get_device_type() -> str:
    """Return "cpu", "cuda" or "mps"."""
    return get_device().partition(":")[0]


def uses_gpu() -> bool:
    """Return whether the selected device is a GPU of any type."""
    return get_device() != "cpu"


def uses_cuda_graphs() -> bool:
    """Return whether small batches are replayed as CUDA graphs, which `MODHARNESS_CUDA_GRAPHS=1` enables."""
    return os.environ.get(GRAPHS_VARIABLE) == "1" and get_device_type() == "cuda"


@cache
def _resolve_device(name: str) -> str:
    if not DEVICE_PATTERN.fullmatch(name):
        raise HarnessError(f"The device must be auto, cpu, cuda, cuda:INDEX or mps, not '{name}'.")
    if name == "cpu" or (name == "auto" and not _has_cuda_driver()):
        return "cpu"
    import torch

    if name == "mps":
        if not torch.backends.mps.is_available():
            raise HarnessError(f"The device mps is not available to torch {torch.__version__}.")
        return name
    if name == "auto" and not torch.cuda.is_available():
        return "cpu"
    try:
        return _select_cuda_device(name.partition(":")[2])
    except HarnessError as error:
        if name != "auto":
            raise
        logger.warning("%s Using the CPU.", error)
        return "cpu"


def _has_cuda_driver() -> bool:
    try:  # The dynamic loader also searches LD_LIBRARY_PATH, where containers put the driver.
        ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return False
    return True


def _select_cuda_device(requested_index: str) -> str:
    """Make a GPU torch's current device. Without an index, each rank of a node gets its own."""
    import torch

    device_count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    local_rank = max(0, int(os.environ.get("LOCAL_RANK", 0)))
    index = int(requested_index) if requested_index else local_rank % max(1, device_count)
    if index >= device_count:
        raise HarnessError(
            f"The device cuda:{index} is not available: torch {torch.__version__} finds {device_count} GPUs."
        )
    major, minor = torch.cuda.get_device_capability(index)
    capabilities = [int(number) for number in re.findall(r"sm_(\d+)", " ".join(torch.cuda.get_arch_list()))]
    if 10 * major + minor < min(capabilities, default=0):
        raise HarnessError(
            f"The device cuda:{index} has compute capability {major}.{minor}, "
            f"and torch {torch.__version__} needs at least {min(capabilities) / 10}."
        )
    torch.cuda.set_device(index)
    return f"cuda:{index}"
