"""Users' own networks, which are the only ones that need torch to play."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn

from bigtwo_agents.features.encoders import name_of
from bigtwo_agents.features.rows import Choices
from bigtwo_agents.neural.files import Arrays
from bigtwo_env import BigTwoError
from bigtwo_env.engine.position import SEATS
from bigtwo_env.errors import quoted


def made_from(maker: Callable[..., nn.Module], sizes: Sequence[int], weights: Arrays) -> nn.Module:
    with torch.random.fork_rng(devices=[]):
        network = maker(*sizes)
    set_weights(network, weights)
    return network.eval()


def device_of(network: nn.Module) -> torch.device:
    return next(network.parameters()).device


def to_device(array: np.ndarray, device: torch.device) -> Tensor:
    """On the CPU it shares the array's memory."""
    return torch.from_numpy(array).to(device, non_blocking=device.type == "cuda")


def logits_of(network: nn.Module, choices: Choices) -> np.ndarray:
    logits = _called(network, choices.seats, choices.plays, choices.owners())
    return checked_logits(network, logits, len(choices.actions)).cpu().numpy()


def values_of(critic: nn.Module, deals: np.ndarray) -> np.ndarray:
    return checked_values(critic, _called(critic, deals), len(deals)).cpu().numpy()


def _called(network: nn.Module, *arrays: np.ndarray) -> object:
    with torch.no_grad(), torch_threads(1):
        return network(*(to_device(array, device_of(network)) for array in arrays))


def checked_values(critic: nn.Module, values: object, deals: int) -> Tensor:
    if not isinstance(values, Tensor) or values.shape != (deals, SEATS):
        raise BigTwoError(
            f"the critic {name_of(critic)} must return {SEATS} values for each of {deals} deals, not {_found(values)}"
        )
    return values.float()


def _found(returned: object) -> str:
    return f"the shape {tuple(returned.shape)}" if isinstance(returned, Tensor) else quoted(returned)


def checked_logits(network: nn.Module, logits: object, plays: int) -> Tensor:
    if not isinstance(logits, Tensor) or logits.shape != (plays,):
        raise BigTwoError(
            f"the network {name_of(network)} must return one logit for each of {plays} plays, not {_found(logits)}"
        )
    return logits.float()


def weights_of(network: nn.Module) -> Arrays:
    return {name: as_array(tensor).copy() for name, tensor in network.state_dict().items()}


def as_array(tensor: Tensor) -> np.ndarray:
    """numpy has no bfloat16, and float32 holds it exactly."""
    return (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).detach().cpu().numpy()


def set_weights(network: nn.Module, weights: Arrays) -> None:
    try:
        network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    except RuntimeError as error:
        raise BigTwoError(f"the stored weights do not fit the network: {' '.join(str(error).split())[:200]}") from None


@contextmanager
def torch_threads(threads: int) -> Iterator[None]:
    """Sets how many threads torch spends on one operation."""
    usual = torch.get_num_threads()
    if usual != threads:
        torch.set_num_threads(threads)
    try:
        yield
    finally:
        if usual != threads:
            torch.set_num_threads(usual)
