"""Makes a run's networks and learner, and refuses a user's own if they do not fit."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import nn

from bigtwo_agents.features.encoders import Encoding, name_of
from bigtwo_agents.features.rows import Choices
from bigtwo_agents.neural.files import within
from bigtwo_agents.neural.memory import memory_size
from bigtwo_agents.neural.policy import check_code
from bigtwo_agents.neural.stored import StoredPolicy
from bigtwo_agents.neural.torch_networks import set_weights, values_of
from bigtwo_env import Batch, BigTwoError
from bigtwo_env.engine.position import SEATS
from bigtwo_env.errors import quoted
from bigtwo_env.files import located
from bigtwo_train.kernels.ppo import PPOKernels
from bigtwo_train.learners.agreement import kernels_agree
from bigtwo_train.learners.heads import HeadsError
from bigtwo_train.learners.imitation import Imitation
from bigtwo_train.learners.learner import Learner
from bigtwo_train.learners.ppo import PPO
from bigtwo_train.networks import Critic, Decisions, PolicyNetwork, is_plain
from bigtwo_train.own_code.parts import LEARNERS, Code, Method
from bigtwo_train.rollouts.shards import critic_input
from bigtwo_train.settings.config import Config
from bigtwo_train.settings.spelling import LEAGUE, SELF


class Inputs(NamedTuple):
    """The sizes of the networks' inputs."""

    seat: int
    play: int
    critic: int


def new_learner(
    config: Config, code: Code, encoding: Encoding, parent: StoredPolicy | None, device: torch.device
) -> tuple[Learner, Inputs]:
    method, batch = code.method or LEARNERS[config.learner], Batch(config.rules, 4, seed=0, skip_forced=True)
    if parent:
        check_code(parent, config.start_from, code.network, encoding)
        encoding.restore(within("encoder", parent.weights))
    choices = encoding.choices(batch.views(seeds=np.arange(batch.size)))
    network, critic, deals = _new_network(config, code, encoding, choices), None, np.zeros((0, 0))
    if getattr(method, "uses_critic", True):
        critic = _new_critic(config, code, encoding, deals := _sample_for_critic(config, code, encoding, batch))
    elif code.critic:
        raise BigTwoError(
            f"the learner {name_of(method)} uses no critic: give it `uses_critic = True`, or give no critic"
        )
    if parent:
        _start_from(parent, config, network, critic)
    learner = _made_by(method, config, network.to(device), critic.to(device) if critic is not None else None)
    if isinstance(learner, PPO):
        _equip(learner, _sample_decisions(learner, choices), is_new=parent is None)
    return learner, Inputs(choices.seats.shape[-1], choices.plays.shape[-1], deals.shape[-1])


def _new_network(config: Config, code: Code, encoding: Encoding, choices: Choices) -> nn.Module:
    sizes = choices.seats.shape[-1], choices.plays.shape[-1]
    if code.network:
        return _module_from(code.network, "network", *sizes)
    _check_flat(encoding, "policy", choices.seats, choices.plays)
    return PolicyNetwork(*sizes, config.width, config.depth, config.play_width, config.play_depth)


def _sample_for_critic(config: Config, code: Code, encoding: Encoding, batch: Batch) -> np.ndarray:
    return critic_input(config, encoding, batch, np.zeros((batch.size, SEATS), int) if code.chooses_seats else None)


def _new_critic(config: Config, code: Code, encoding: Encoding, deals: np.ndarray) -> nn.Module:
    if not code.critic:
        _check_flat(encoding, "critic", deals)
        return Critic(deals.shape[1], config.critic_width, config.depth)
    values_of(critic := _module_from(code.critic, "critic", deals.shape[-1]).eval(), deals)
    return critic


def _module_from(maker: Callable[..., object], part: str, *sizes: int) -> nn.Module:
    module = maker(*sizes)
    if not isinstance(module, nn.Module) or not list(module.parameters()):
        raise BigTwoError(f"the {part} {name_of(maker)} must make a torch module with weights")
    return module


def _equip(learner: PPO, sample: Decisions, is_new: bool) -> None:
    """With value heads, and with kernels if it trains our own network as it comes."""
    config, network = learner.config, learner.network
    is_ours = type(network) is PolicyNetwork and is_plain(network) and not learner.policies
    if config.head_coef and not learner.policies:
        _add_heads(learner, sample)
    for weight in () if is_new else learner.value_heads.parameters():
        nn.init.zeros_(weight)  # Random heads would pull a trained policy's layers in random directions.
    if is_ours and learner.device.type == "cpu" and config.precision == "float32":
        learner.kernels = _kernels_for(learner, cast(PolicyNetwork, network))


def _add_heads(learner: PPO, sample: Decisions) -> None:
    """Our own network's names may not fit a changed copy of it, which then has no heads."""
    network = learner.network.eval()
    inherited = getattr(type(network), "heads_on", None) is PolicyNetwork.heads_on
    with torch.no_grad(), suppress(*[HeadsError] * inherited):
        learner.value_heads.attach(network, sample, partial(Learner.logits, learner, network=network))


def _sample_decisions(learner: Learner, choices: Choices) -> Decisions:
    size, decisions = memory_size(learner.network), Decisions.of(choices, learner.device)
    return replace(decisions, memory=torch.zeros(len(decisions), size, device=learner.device) if size else None)


def _kernels_for(learner: PPO, network: PolicyNetwork) -> PPOKernels | None:
    """They run the critic too, if that is ours."""
    heads, critic = learner.value_heads, learner.critic
    ours = critic if type(critic) is Critic and is_plain(critic) else None
    compiled = [
        id(weight) for weight in (*network.parameters(), *heads.parameters(), *(ours.parameters() if ours else ()))
    ]
    trained = [id(weight) for weight in learner.parameters() if weight.requires_grad]
    return (
        PPOKernels(network, heads, ours)
        if trained[: len(compiled)] == compiled and kernels_agree(learner.config)
        else None
    )


def _made_by(method: Method, config: Config, network: nn.Module, critic: nn.Module | None) -> Learner:
    if isinstance(method, type) and not issubclass(method, Learner):
        raise BigTwoError(f"the method {name_of(method)} must be a subclass of Learner")
    learner = method(config, network, critic)
    if not isinstance(learner, Learner) or not hasattr(learner, "state"):
        raise BigTwoError(f"the method {name_of(method)} must make a Learner, whose __init__ calls that of Learner")
    for needed in ("loss",) if isinstance(learner, Imitation) else ("minibatches", "loss"):
        if getattr(type(learner), needed) is getattr(Learner, needed):
            raise learner.fault(f"must define `{needed}`")
    if isinstance(learner, Imitation) and memory_size(learner.network):
        raise learner.fault("draws single decisions from records, so it cannot teach a network with memory")
    for name, policy in learner.policies.items():
        if (
            not name.isidentifier()
            or name in (SELF, LEAGUE, *config.opponents)
            or type(policy) is not type(learner.network)
        ):
            raise learner.fault(
                f"must make its policy {quoted(name)} a copy of the network, with a plain name that is not taken"
            )
    return learner


def are_stateless(learner: Learner, code: Code, encoding: Encoding) -> bool:
    """Whether threads can share its networks and still be repeatable, which dropout and batch normalisation prevent."""
    batch = Batch(learner.config.rules, 4, seed=0)
    decisions = _sample_decisions(learner, encoding.choices(batch.views(seeds=np.arange(4))))

    def run() -> None:
        Learner.logits(learner, decisions)
        if learner.critic is not None:
            learner.critic(learner.tensor(_sample_for_critic(learner.config, code, encoding, batch)))

    with torch.random.fork_rng(devices=[]), torch.no_grad():
        learner.eval()
        run()  # Lazy layers take their shape here.
        generator, buffers = torch.get_rng_state(), [buffer.clone() for buffer in learner.buffers()]
        learner.train()
        run()
        unchanged = all(map(torch.equal, [generator, *buffers], [torch.get_rng_state(), *learner.buffers()]))
        for buffer, before in zip(learner.buffers(), buffers, strict=True):
            buffer.copy_(before)
    return unchanged


def _start_from(parent: StoredPolicy, config: Config, network: nn.Module, critic: nn.Module | None) -> None:
    with located(config.start_from):
        set_weights(network, within("network", parent.weights))
    stored = within("critic", parent.weights)
    if critic is not None and {name: tuple(part.shape) for name, part in critic.state_dict().items()} == {
        name: array.shape for name, array in stored.items()
    }:
        set_weights(critic, stored)


def _check_flat(encoding: Encoding, network: str, *arrays: np.ndarray) -> None:
    for array in arrays:
        if array.ndim != 2:
            raise BigTwoError(
                f"the encoder {encoding.name} gave the shape {array.shape}, but our {network} network needs flat rows"
            )
