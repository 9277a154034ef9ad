"""Makes a run's networks and learner, and refuses a user's own if they do not fit."""

import numpy as np
import torch
from torch import nn

from bigtwo_agents.features.encoders import Encoding, name_of
from bigtwo_agents.neural.files import within
from bigtwo_agents.neural.policy import check_code
from bigtwo_agents.neural.stored import StoredPolicy
from bigtwo_agents.neural.torch_networks import checked_logits, set_weights
from bigtwo_env import Batch, BigTwoError
from bigtwo_env.files import located
from bigtwo_train.kernels.ppo import PPOKernels
from bigtwo_train.learners.agreement import kernels_agree
from bigtwo_train.learners.imitation import Imitation
from bigtwo_train.learners.learner import Learner
from bigtwo_train.learners.ppo import PPO
from bigtwo_train.networks import Critic, Decisions, PolicyNetwork, is_plain
from bigtwo_train.own_code.parts import LEARNERS, Code, Method
from bigtwo_train.rollouts.shards import critic_input
from bigtwo_train.settings.config import Config


def new_learner(
    config: Config, code: Code, encoding: Encoding, parent: StoredPolicy | None, device: torch.device
) -> tuple[Learner, tuple[int, int]]:
    """With its networks on the CPU. Also returns the numbers of seat features and play features."""
    method, batch = code.method or LEARNERS[config.learner], Batch(config.rules, 4, seed=0, skip_forced=True)
    choices = encoding.choices(batch.views(seeds=np.arange(batch.size)))
    sizes = choices.seats.shape[-1], choices.plays.shape[-1]
    if code.network:
        network = code.network(*sizes)
        if not isinstance(network, nn.Module) or not list(network.parameters()):
            raise BigTwoError(f"the network {name_of(code.network)} must make a torch module with weights")
    else:
        _check_flat(encoding, "policy", choices.seats, choices.plays)
        network = PolicyNetwork(*sizes, config.width, config.depth, config.play_width, config.play_depth)
    critic = None
    if getattr(method, "uses_critic", True):
        _check_flat(encoding, "critic", deals := critic_input(config, encoding, batch))
        critic = Critic(deals.shape[1], config.critic_width, config.depth)
    if parent:
        _start_from(parent, config, code, encoding, network, critic)
    learner = _made_by(method, config, network, critic)
    if isinstance(learner, PPO) and device.type == "cpu" and config.precision == "float32":
        learner.kernels = _kernels_for(learner)
    return learner, sizes


def _kernels_for(learner: PPO) -> PPOKernels | None:
    """If it trains our own networks as they come, and nothing else."""
    network, critic = learner.network, learner.critic
    if type(network) is not PolicyNetwork or type(critic) is not Critic:
        return None
    trained = [id(weight) for weight in learner.parameters() if weight.requires_grad]
    plain = trained == [id(weight) for weight in (*network.parameters(), *critic.parameters())]
    return (
        PPOKernels(network, critic)
        if plain and is_plain(network) and is_plain(critic) and kernels_agree(learner.config)
        else None
    )


def _made_by(method: Method, config: Config, network: nn.Module, critic: Critic | None) -> Learner:
    if isinstance(method, type) and not issubclass(method, Learner):
        raise BigTwoError(f"the method {name_of(method)} must be a subclass of Learner")
    learner = method(config, network, critic)
    if not isinstance(learner, Learner) or not hasattr(learner, "state"):
        raise BigTwoError(f"the method {name_of(method)} must make a Learner, whose __init__ calls that of Learner")
    for needed in ("loss",) if isinstance(learner, Imitation) else ("minibatches", "loss"):
        if getattr(type(learner), needed) is getattr(Learner, needed):
            raise learner.fault(f"must define `{needed}`")
    return learner


def is_stateless(network: nn.Module, config: Config, encoding: Encoding) -> bool:
    """Whether threads can share it and still be repeatable, which dropout and batch normalisation prevent."""
    views = Batch(config.rules, 4, seed=0).views(seeds=np.arange(4))
    decisions = Decisions.of(encoding.choices(views), next(network.parameters()).device)
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        network.eval()(decisions.seats, decisions.plays, decisions.owners)  # Lazy layers take their shape here.
        generator, buffers = torch.get_rng_state(), [buffer.clone() for buffer in network.buffers()]
        logits = network.train()(decisions.seats, decisions.plays, decisions.owners)
        checked_logits(network, logits, len(decisions.actions))
        unchanged = all(map(torch.equal, [generator, *buffers], [torch.get_rng_state(), *network.buffers()]))
        for buffer, before in zip(network.buffers(), buffers, strict=True):
            buffer.copy_(before)
    return unchanged


def _start_from(
    parent: StoredPolicy, config: Config, code: Code, encoding: Encoding, network: nn.Module, critic: Critic | None
) -> None:
    check_code(parent, config.start_from, code.network, encoding)
    with located(config.start_from):
        set_weights(network, within("network", parent.weights))
    if critic and critic.shape == parent.critic:
        set_weights(critic, within("critic", parent.weights))


def _check_flat(encoding: Encoding, network: str, *arrays: np.ndarray) -> None:
    for array in arrays:
        if array.ndim != 2:
            raise BigTwoError(
                f"the encoder {encoding.name} gave the shape {array.shape}, but our {network} network needs flat rows"
            )
