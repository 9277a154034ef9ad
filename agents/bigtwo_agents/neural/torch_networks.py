"""Users' own networks, which are the only ones that need torch to play."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn

from bigtwo_agents.features.encoders import name_of
from bigtwo_agents.features.rows import Choices
from bigtwo_agents.neural.files import Arrays
from bigtwo_agents.neural.network import NetworkMaker
from bigtwo_env import BigTwoError
from bigtwo_env.errors import quoted


def made_from(maker: NetworkMaker, sizes: Sequence[int], weights: Arrays) -> nn.Module:
    with torch.random.fork_rng(devices=[]):
        network = maker(*sizes)
    set_weights(network, weights)
    return network.eval()


def logits_of(network: nn.Module, choices: Choices) -> np.ndarray:
    device = next(network.parameters()).device
    arrays = choices.seats, choices.plays, choices.owners()
    with torch.no_grad(), torch_threads(1):
        logits = network(*(torch.from_numpy(array).to(device) for array in arrays))
    return checked_logits(network, logits, len(choices.actions)).cpu().numpy()


def checked_logits(network: nn.Module, logits: object, plays: int) -> Tensor:
    if not isinstance(logits, Tensor) or logits.shape != (plays,):
        found = f"the shape {tuple(logits.shape)}" if isinstance(logits, Tensor) else quoted(logits)
        raise BigTwoError(
            f"the network {name_of(network)} must return one logit for each of {plays} plays, not {found}"
        )
    return logits.float()


def weights_of(network: nn.Module) -> Arrays:
    return {name: tensor.cpu().numpy().copy() for name, tensor in network.state_dict().items()}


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
