"""Where a run's networks live, and its memory."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from bigtwo_env import BigTwoError

_NO_MEMORY = re.compile(
    "allocate memory|not enough memory|out of memory|Invalid buffer size"
)  # Linux, Windows and MPS.


def find_device(name: str) -> torch.device:
    """`auto` never takes MPS, which compiles a graph for each new number of plays."""
    present = {"cuda": torch.cuda.is_available(), "cpu": True, "mps": torch.backends.mps.is_available()}
    kind = next(kind for kind in present if present[kind]) if name == "auto" else name
    if not present[kind]:
        raise BigTwoError(f"device {kind} is not available to torch on this machine; use cpu or auto")
    local_rank = int(os.environ.get("LOCAL_RANK", 0))
    return torch.device(kind, local_rank % torch.cuda.device_count()) if kind == "cuda" else torch.device(kind)


def device_words(asked: str, device: torch.device) -> str:
    if device.type == "cpu":
        return "the CPU" + ", since torch finds no CUDA device" * (asked == "auto")
    return f"{device}, where a seed does not repeat a run exactly"


def keep_freed_memory() -> None:
    """glibc gives large blocks back to the system, which must then clear them again for the next rollout.

    It raises its limit to the size of any larger block that is freed, up to 32 MB. Elsewhere this does nothing.
    """
    np.empty(31 << 20, np.uint8)


@contextmanager
def memory_errors() -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if not isinstance(error, MemoryError | torch.OutOfMemoryError) and not _NO_MEMORY.search(str(error)):
            raise
        raise BigTwoError("the run ran out of memory: lower num_envs, num_steps or the networks' widths") from error
