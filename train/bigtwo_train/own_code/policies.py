"""The learner's networks as policies: to play during the run, and to be stored."""

import copy
from dataclasses import replace
from typing import Any

from torch import nn

from bigtwo_agents.features.encoders import CUSTOM, Encoding, name_of
from bigtwo_agents.neural.files import Arrays, under
from bigtwo_agents.neural.policy import Policy
from bigtwo_agents.neural.stored import StoredPolicy
from bigtwo_agents.neural.torch_networks import weights_of
from bigtwo_env import BigTwoError
from bigtwo_train.learners.learner import Learner
from bigtwo_train.networks import Critic, PolicyNetwork
from bigtwo_train.own_code.assembly import Inputs
from bigtwo_train.own_code.parts import Code


class Policies:
    def __init__(self, learner: Learner, code: Code, encoding: Encoding, inputs: Inputs, reward_scale: float) -> None:
        self._learner, self._code, self._encoding = learner, code, encoding
        self._inputs, self._reward_scale = inputs, reward_scale

    def stored(self, training: dict[str, Any], network: nn.Module | None = None) -> StoredPolicy:
        """Of the main network, or of another of the learner's."""
        network, config = self._learner.network if network is None else network, self._learner.config
        encoding, (critic, critics_weights) = self._encoding, self._critic()
        return StoredPolicy(
            under("network", weights_of(network)) | under("encoder", encoding.state()) | critics_weights,
            config.rules,
            network.shape if isinstance(network, PolicyNetwork) and not self._code.network else CUSTOM,
            critic,
            features=CUSTOM if encoding.is_custom else encoding.version,
            critic_features=encoding.critic_version,
            encoder_version=encoding.version if encoding.is_custom else None,
            inputs=self._inputs[:2],
            reward_scale=self._reward_scale,
            mixed=bool(config.mix),
            training=training,
        )

    def playing(self, stored: StoredPolicy, name: str = "policy") -> Policy:
        """On copies of the learner's modules, so that playing disturbs nothing."""
        return Policy(
            stored,
            name,
            network=lambda *sizes: copy.deepcopy(self._learner.network),
            encoder=self._code.encoder,
            critic=lambda size: copy.deepcopy(self._learner.critic),
        )

    def with_probe(self, stored: StoredPolicy) -> StoredPolicy:
        """One with custom parts keeps their answers in fixed positions, so that other code is refused."""
        if stored.network != CUSTOM and not self._encoding.is_custom and not self._code.critic:
            return stored
        return replace(stored, weights=stored.weights | under("probe", self._answers(stored)))

    def check_survives_saving(self, stored: StoredPolicy) -> None:
        """Makes the policy anew from its code and weights, as its users will, and asks it twice."""
        stored = replace(stored, weights=stored.weights | under("probe", self._answers(stored)))
        makers = {part: maker for part, maker in self._code.for_playing().items() if maker}
        own: dict[str, Any] = {"network": lambda *sizes: copy.deepcopy(self._learner.network), **makers}
        again = Policy(stored, **own)
        if part := again.changed_part() or again.changed_part():
            names = (
                " or ".join(name_of(makers[name]) for name in part.split(" or ") if name in makers) or "that is trained"
            )
            raise BigTwoError(
                f"the {part} {names} would compute something else once it is saved and loaded: "
                "keep an encoder's state in its `state`, and a network's in its parameters and buffers"
            )

    def _critic(self) -> tuple[dict[str, int] | None, Arrays]:
        """Its shape and weights, unless it reads who holds the seats, or is one that no maker could make again."""
        critic = self._learner.critic
        if critic is None or self._code.chooses_seats or not (self._code.critic or isinstance(critic, Critic)):
            return None, {}
        shape = (
            critic.shape if isinstance(critic, Critic) and not self._code.critic else {"inputs": self._inputs.critic}
        )
        return shape, under("critic", weights_of(critic))

    def _answers(self, stored: StoredPolicy) -> Arrays:
        """By the very modules and encoder that are being trained."""
        policy = self.playing(replace(stored, network=CUSTOM))
        policy.encoding = self._encoding.frozen()
        return policy.answers()
