"""The processes of a run under `torchrun`. Alone, a process is rank 0 of 1 and nothing is sent."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, TypeVar

import torch
import torch.distributed as dist

from bigtwo_env import BigTwoError

Value = TypeVar("Value")
_PATIENCE = timedelta(minutes=10)


def find_device(name: str) -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    kind = next(kind for kind in present if present[kind]) if name == "auto" else name
    if not present[kind]:
        raise BigTwoError(f"device {kind} is not available to torch on this machine; use cpu or auto")
    local_rank = int(os.environ.get("LOCAL_RANK", 0))
    return torch.device(kind, local_rank % torch.cuda.device_count()) if kind == "cuda" else torch.device(kind)


class Ranks:
    """Uses the caller's process group if there is one, else starts that of `torchrun` if it launched us."""

    def __init__(self) -> None:
        self._started = int(os.environ.get("WORLD_SIZE", 1)) > 1 and not dist.is_initialized()
        if self._started:
            dist.init_process_group("cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo", timeout=_PATIENCE)
        joined = dist.is_available() and dist.is_initialized()
        self.rank, self.size = (dist.get_rank(), dist.get_world_size()) if joined else (0, 1)

    def sum(self, tensor: torch.Tensor) -> torch.Tensor:
        if self.size > 1:
            with self._in_touch():
                dist.all_reduce(tensor)
        return tensor

    def gather(self, value: Value) -> list[Value]:
        values = [value] * self.size
        if self.size > 1:
            with self._in_touch():
                dist.all_gather_object(values, value)
        return values

    def from_first(self, work: Callable[[], Value]) -> Value:
        """Rank 0 does the work. Every rank gets its result, or its refusal."""
        outcome: list[Any] = [None]
        if self.rank == 0:
            try:
                outcome = [work()]
            except BigTwoError as error:
                outcome = [error]
        if self.size > 1:
            with self._in_touch():
                dist.broadcast_object_list(outcome)
        if isinstance(outcome[0], BigTwoError):
            raise outcome[0]
        return outcome[0]

    def close(self) -> None:
        if self._started:
            dist.destroy_process_group()

    @contextmanager
    def _in_touch(self) -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:
            raise BigTwoError(f"rank {self.rank} lost another rank; resume from the last checkpoint") from error
