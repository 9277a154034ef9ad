"""The processes of a run under `torchrun`. Alone, a process is rank 0 of 1 and nothing is sent."""

import atexit
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import cache
from typing import Any, TypeVar
from weakref import ref

import torch
import torch.distributed as dist

from bigtwo_env import BigTwoError
from bigtwo_env.errors import printable

Value = TypeVar("Value")
_PATIENCE = timedelta(minutes=10)
_NO_CONNECTION = (
    "the ranks could not connect to each other. If a machine's name stands for 127.0.1.1 in its hosts file, "
    "set GLOO_SOCKET_IFNAME to its network interface, such as eth0"
)


@cache
def _group_for_cpu(world: ref[Any]) -> ref[Any]:
    """A group of our own, which only torch keeps alive, so that its threads end when it is destroyed.

    The default group will not do: torch's modules keep it alive, and the caller's own may have NCCL alone.
    """
    group = ref(dist.new_group(backend="gloo", timeout=_PATIENCE))
    atexit.register(_end_threads, group)
    return group


def _end_threads(held: ref[Any]) -> None:
    """A thread of gloo needs the GIL to free its last tensor, and aborts the process if Python has begun to exit."""
    if dist.is_initialized() and (group := held()) is not None:
        # The last owner waits for the threads. In torch 2.6 the group would hold the GIL meanwhile, and hang.
        backend = group._get_backend(torch.device("cpu"))  # noqa: SLF001
        dist.destroy_process_group(group)
        del group, backend


class Ranks:
    """Uses the process group if there is one. Otherwise it starts that of `torchrun`, until Python exits."""

    def __init__(self, alone: bool = False) -> None:
        self._launched = int(os.environ.get("WORLD_SIZE", 1)) > 1 and not alone
        if self._launched and not dist.is_available():
            raise BigTwoError("this build of torch cannot train on several ranks")
        with self._in_touch(_NO_CONNECTION):
            if self._launched and not dist.is_initialized():
                has_nccl = torch.cuda.is_available() and dist.is_nccl_available()
                dist.init_process_group("cpu:gloo,cuda:nccl" if has_nccl else "gloo", timeout=_PATIENCE)
                atexit.register(lambda: dist.is_initialized() and dist.destroy_process_group())
            joined = not alone and dist.is_available() and dist.is_initialized()
            self.rank, self.size = (dist.get_rank(), dist.get_world_size()) if joined else (0, 1)
            if self.size > 1:
                self._on_cpu = _group_for_cpu(ref(dist.group.WORLD))

    def check_device(self, device: torch.device) -> None:
        if self.size == 1 or device.type == "cpu":
            return
        if device.type == "mps":
            raise BigTwoError("ranks cannot share gradients on mps: use one rank, or --device cpu")
        if self._launched and not dist.is_nccl_available():
            raise BigTwoError("ranks on GPUs need NCCL, which this build of torch lacks: use one rank, or --device cpu")
        if self._launched and (ranks := int(os.environ.get("LOCAL_WORLD_SIZE", 1))) > (
            gpus := torch.cuda.device_count()
        ):
            raise BigTwoError(f"each rank needs a GPU of its own, but this machine has {gpus} for {ranks} ranks")

    def sum(self, tensor: torch.Tensor) -> torch.Tensor:
        if self.size > 1:
            with self._in_touch():
                dist.all_reduce(tensor, group=self._on_cpu() if tensor.is_cpu else None)
        return tensor

    def gather(self, value: Value) -> list[Value]:
        values = [value] * self.size
        if self.size > 1:
            with self._in_touch():
                dist.all_gather_object(values, value, self._on_cpu())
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
                dist.broadcast_object_list(outcome, 0, self._on_cpu())
        if isinstance(outcome[0], BigTwoError):
            raise outcome[0]
        return outcome[0]

    @contextmanager
    def _in_touch(self, trouble: str = "") -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:
            trouble = (
                trouble or f"rank {self.rank} lost its connection to another rank; resume from the last checkpoint"
            )
            raise BigTwoError(f"{trouble}. torch says: {printable(' '.join(str(error).split()))}") from error
