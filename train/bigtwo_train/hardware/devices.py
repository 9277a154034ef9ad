"""Where a run's networks live, and whether the run fits there."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import psutil
import torch

from bigtwo_agents.features.critic_v1 import DEAL_SIZE
from bigtwo_agents.features.policy_v1 import PLAY_SIZE, SEAT_SIZE
from bigtwo_env import BigTwoError
from bigtwo_train.settings.config import Config

_PLAYS_A_DECISION = 6  # About, with hands of 13 cards.
_GIGABYTE = 1e9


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


def check_memory(config: Config, device: torch.device) -> None:
    """Refuses a run that clearly cannot fit. The estimate is for our own features and networks, and errs low."""
    plays = _PLAYS_A_DECISION * config.num_envs
    rollout = config.num_steps * (config.num_envs * (SEAT_SIZE + DEAL_SIZE) + plays * PLAY_SIZE)
    widths = config.depth * (config.width + config.critic_width)
    layers = config.num_envs * widths + plays * config.play_width * (config.play_depth + 1) // 2
    weights = (config.depth - 1) * (config.width**2 + config.critic_width**2) + config.width * config.play_width
    # A layer's values have their gradients beside them, and each weight has the optimiser's copies.
    needed = 4 * (rollout + (0 if config.custom_network else 2 * layers + 8 * weights))
    on_gpu = device.type == "cuda"
    present = torch.cuda.get_device_properties(device).total_memory if on_gpu else psutil.virtual_memory().total
    if needed > present:
        place = "the GPU" if on_gpu else "this machine"
        raise BigTwoError(
            f"this run needs at least {needed / _GIGABYTE:,.0f} GB of memory, but {place} has "
            f"{present / _GIGABYTE:,.0f} GB: lower num_envs, num_steps or the networks' widths"
        )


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
        if not isinstance(error, MemoryError | torch.OutOfMemoryError) and "allocate memory" not in str(error):
            raise
        raise BigTwoError("the run ran out of memory: lower num_envs, num_steps or the networks' widths") from error
