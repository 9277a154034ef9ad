"""A trained policy: the agent and its file."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from bigtwo_agents.agent import Agent, Verdict
from bigtwo_agents.neural.belief import Belief
from bigtwo_agents.neural.features import FEATURE_VERSION, PLAY_SIZE, SEAT_SIZE, describe
from bigtwo_agents.neural.files import Arrays, read_arrays, write_arrays
from bigtwo_agents.neural.network import Critic, PolicyNetwork, log_probabilities
from bigtwo_env import BigTwoError, Rules, Views
from bigtwo_env.rules import RulesLike
from bigtwo_env.support.files import PathLike
from bigtwo_env.support.ragged import best_places

FORMAT = 1
POLICY_FILE = "policy.safetensors"
NetworkMaker = Callable[[int, int], nn.Module]  # From the numbers of seat features and play features.


@dataclass(eq=False, repr=False)
class Policy(Agent):
    """Makes the network's most likely play. The critic and the belief ride along, for search."""

    network: nn.Module
    trained_for: Rules
    critic: Critic | None = None
    reward_scale: float = 1.0
    training: dict[str, Any] = field(default_factory=dict)
    belief: Belief | None = None
    name: str = "policy"
    thread_safe = True

    def act(self, views: Views) -> np.ndarray:
        choices = describe(views)
        return choices.actions[best_places(log_probabilities(self.network, choices), choices.offsets)]

    def _weigh(self, view: Views) -> Verdict:
        choices = describe(view)
        chances = np.exp(log_probabilities(self.network, choices))
        return Verdict(choices.actions, chances, np.full(len(chances), np.nan))

    def save(self, path: Path) -> None:
        facts = {
            "rules": self.trained_for.options(),
            "features": FEATURE_VERSION,
            "network": self.network.shape if type(self.network) is PolicyNetwork else "custom",
            "critic": self.critic.shape if self.critic else None,
            "belief": self.belief.shape if self.belief else None,
            "reward_scale": self.reward_scale,
            "training": self.training,
        }
        write_arrays(path, "policy", FORMAT, weights_of(self.networks()), facts)

    def networks(self) -> nn.Module:
        named = {"network": self.network, "critic": self.critic, "belief": self.belief}
        return nn.ModuleDict({name: network for name, network in named.items() if network is not None})


def load_policy(path: PathLike, rules: RulesLike | None = None, network: NetworkMaker | None = None) -> Policy:
    """From a file or a run's folder, to play under `rules`."""
    policy = read_policy(Path(path), network)
    if rules is not None and (players := Rules.load(rules).players) != policy.trained_for.players:
        raise BigTwoError(
            f"{path} was trained for {policy.trained_for.players} players and cannot play with {players}; "
            "give its own rules, or fine-tune it with `bigtwo train --start-from`"
        )
    return policy


def read_policy(path: Path, network: NetworkMaker | None = None) -> Policy:
    """A policy that was trained with the user's own network needs the same `network` again."""
    file = path / POLICY_FILE if path.is_dir() else path
    weights, facts = read_arrays(file, "policy", FORMAT)
    if facts["features"] != FEATURE_VERSION:
        raise BigTwoError(f"{file} needs feature version {facts['features']}; this release has {FEATURE_VERSION}")
    trained_for = Rules.load(facts["rules"])
    if facts["network"] == "custom" and network is None:
        raise BigTwoError(f"{path} holds a custom network: open it with `Run(folder, network=...).agent`")
    with torch.random.fork_rng(devices=[]):
        actor = network(SEAT_SIZE, PLAY_SIZE) if network else PolicyNetwork(**facts["network"])
        critic = Critic(**facts["critic"]) if facts["critic"] else None
        belief = Belief(**facts["belief"]) if facts.get("belief") else None
    policy = Policy(actor, trained_for, critic, facts["reward_scale"], facts["training"], belief, str(path))
    set_weights(policy.networks().eval(), weights)
    return policy


def weights_of(network: nn.Module) -> Arrays:
    return {name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()}


def set_weights(network: nn.Module, weights: Arrays) -> None:
    try:
        network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    except RuntimeError as error:
        raise BigTwoError(f"the stored weights do not fit the network: {' '.join(str(error).split())[:200]}") from None
