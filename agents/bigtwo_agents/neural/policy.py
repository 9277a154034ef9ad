"""A trained policy as an agent."""

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from bigtwo_agents.agent import Agent
from bigtwo_agents.errors import AgentError
from bigtwo_agents.external.imports import custom_parts
from bigtwo_agents.features.encoders import CUSTOM, EncoderLike, Encoding, encoding_by
from bigtwo_agents.features.rows import Choices
from bigtwo_agents.jobs.notices import notice
from bigtwo_agents.neural.dense import Layers, linears_of
from bigtwo_agents.neural.files import Arrays, within
from bigtwo_agents.neural.network import CriticMaker, NetworkMaker, PolicyLayers, values_by_seat
from bigtwo_agents.neural.probes import endings, probe
from bigtwo_agents.neural.scales import score_scale
from bigtwo_agents.neural.stored import StoredPolicy, damage_named, read_policy
from bigtwo_env import Batch, BigTwoError, Rules, Views
from bigtwo_env.errors import quoted
from bigtwo_env.files import PathLike
from bigtwo_env.rules import RulesLike, differences
from bigtwo_env.support.ragged import best_places, drawn_places, log_softmax

_COLDEST, _HOTTEST = 1e-6, 1e6
# The share of the scores' variance that a critic must explain near the ends of deals. A critic of wins explains much.
_EXPLAINED = {"unknown": 0.05, "other": 0.9}


class Policy(Agent):
    """Makes the network's likeliest play, or with a `temperature` above 0 draws one.

    One that was trained with the user's own `network` or `encoder` needs the same again, and its own `critic` to
    give values.
    """

    def __init__(
        self,
        stored: StoredPolicy,
        name: str = "policy",
        *,
        network: NetworkMaker | None = None,
        encoder: EncoderLike | None = None,
        critic: CriticMaker | None = None,
        temperature: float = 0.0,
        seed: int = 0,
    ) -> None:
        super().__init__(seed)
        if not 0 <= temperature <= _HOTTEST:
            raise BigTwoError(f"temperature must be a number from 0 to {_HOTTEST:,.0f}, not {quoted(temperature)}")
        self.name, self.stored, self._temperature = name, stored, temperature
        self.trained_for, self.training = stored.rules, stored.training
        self.encoding = _encoding_of(stored, encoder)
        check_code(stored, name, network, self.encoding)
        self.encoding.restore(within("encoder", stored.weights))
        self.thread_safe = self.encoding.thread_safe
        self.network = _network_of(stored, name, network)
        self.critic = _critic_of(stored, name, critic)
        with damage_named(name):
            self.belief = Layers.of(linears_of(within("belief.weights", stored.weights))) if stored.belief else None

    def act(self, views: Views) -> np.ndarray:
        choices, logits = self._score(views)
        if not self._temperature:
            return choices.actions[best_places(logits, choices.offsets)]
        chances = np.exp(self._log_chances(logits, choices.offsets))
        return choices.actions[drawn_places(chances, choices.offsets, self._streams(views))]

    def log_probabilities(self, views: Views) -> np.ndarray:
        choices, logits = self._score(views)
        return self._log_chances(logits, choices.offsets)

    def values(self, batch: Batch) -> np.ndarray:
        if not self.predicts_scores:
            given = "; give its own critic with code=, or in Python with critic=" * bool(
                self.stored.critic and not self.critic
            )
            raise BigTwoError(
                f"{self.name} has no values: that needs a critic that saw all hands and learnt the scores{given}"
            )
        if not isinstance(batch, Batch):
            raise BigTwoError(f"values needs a Batch, such as view.sample_batch(100), not {quoted(batch)}")
        self.check_table(batch.rules)
        values, ended = self._estimates(batch), batch.kept_scores()
        return np.where(np.isnan(ended), values, ended.astype(values.dtype))

    @cached_property
    def predicts_scores(self) -> bool:
        """Whether it has a critic that sees all hands and has learnt the game's own scores."""
        if not self.critic or self.training.get("config", {}).get("critic_sight") != "all":
            return False
        if self.stored.critic_target == "scores":
            return True
        deals, scores = endings(self.trained_for)
        misses = self._estimates(Batch.from_raw(deals.copy())) - scores
        return bool((misses**2).mean() <= (1 - _EXPLAINED[self.stored.critic_target]) * (scores**2).mean())

    def answers(self) -> Arrays:
        """What it computes in some fixed positions."""
        batch = probe(self.trained_for)
        answers = {"network": self._score(batch.views(seeds=np.arange(batch.size)))[1]}
        sees_all = self.critic and self.training["config"]["critic_sight"] == "all"
        return answers | ({"critic": self._estimates(batch) / self.reward_scale(batch.rules)} if sees_all else {})

    def changed_part(self) -> str | None:
        """The custom part, if any, that no longer gives the stored answers."""
        stored = within("probe", self.stored.weights)
        for part, found in self.answers().items() if stored else ():
            if part in stored and not _are_close(found, stored[part]):
                return f"{part} or encoder" if self.encoding.is_custom else part
        return None

    def check_unchanged(self) -> None:
        if part := self.changed_part():
            raise BigTwoError(
                f"the {part} of {self.name} has changed: with the stored weights, it computes something else than in "
                "training. Give the code as it was, or train again"
            )

    def _estimates(self, batch: Batch) -> np.ndarray:
        assert self.critic
        from_mover = self.critic(self.encoding.critic_input(batch))
        return self.reward_scale(batch.rules) * values_by_seat(from_mover, batch.turn, batch.rules.players)

    def reward_scale(self, rules: Rules) -> float:
        """The points that make one unit of its critic's values."""
        return score_scale(rules) if self.stored.mixed else self.stored.reward_scale

    def check_table(self, rules: Rules) -> None:
        if not self.stored.mixed and rules.players != self.trained_for.players:
            raise BigTwoError(
                f"{self.name} was trained for {self.trained_for.players} players and cannot play with {rules.players}; "
                "give its own rules, or fine-tune it with `bigtwo train --start-from`"
            )

    def _chances(self, views: Views) -> np.ndarray:
        """At temperature 0 these are the network's own, of which it plays the largest."""
        return np.exp(self.log_probabilities(views))

    def _score(self, views: Views) -> tuple[Choices, np.ndarray]:
        self.check_table(views.rules)
        if isinstance(self.network, PolicyLayers):
            logits = self.network.logits(choices := self.encoding.choices(views))
        else:
            from bigtwo_agents.neural.memory import own_logits

            choices, logits = own_logits(self.network, self.encoding, views)
        if np.isnan(logits).any():
            raise AgentError(f"the network of {self.name} gave NaN")
        return choices, logits

    def _log_chances(self, logits: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        return log_softmax(logits.astype(np.float64) / max(self._temperature or 1.0, _COLDEST), offsets)


def _are_close(found: np.ndarray, stored: np.ndarray) -> bool:
    """Other processors round differently."""
    return found.shape == stored.shape and np.allclose(found, stored, rtol=2e-3, atol=2e-3)


def _encoding_of(stored: StoredPolicy, encoder: EncoderLike | None) -> Encoding:
    if stored.features == CUSTOM:
        return encoding_by(encoder, critic_version=stored.critic_features)
    return Encoding(int(stored.features), stored.critic_features)


def check_code(stored: StoredPolicy, name: str, network: NetworkMaker | None, encoding: Encoding) -> None:
    needs = {"network": stored.network == CUSTOM and not network, "encoder": stored.features == CUSTOM}
    needs["encoder"] &= not encoding.is_custom
    if missing := [part for part, needed in needs.items() if needed]:
        arguments = ", ".join(f"{part}=..." for part in missing)
        raise BigTwoError(
            f"{name} was trained with a custom {' and '.join(missing)}, and files hold no code. Name the module that "
            f"defines it, as in {name}:code=my_idea.py, or in Python use Run(folder, {arguments}).agent"
        )
    if stored.features == CUSTOM:
        check_encoder_version(stored.encoder_version, name, encoding)


def check_encoder_version(needed: object, name: str, encoding: Encoding) -> None:
    if encoding.version != needed:
        raise BigTwoError(
            f"{name} was trained with version {quoted(needed)} of its encoder, "
            f"but {encoding.name} has version {quoted(encoding.version)}"
        )


def _network_of(stored: StoredPolicy, name: str, maker: NetworkMaker | None) -> Any:
    weights = within("network", stored.weights)
    if stored.network != CUSTOM or not maker:
        with damage_named(name):
            return PolicyLayers(weights)
    from bigtwo_agents.neural.torch_networks import made_from

    return made_from(maker, stored.inputs, weights)


def _critic_of(stored: StoredPolicy, name: str, maker: CriticMaker | None) -> Callable[[np.ndarray], np.ndarray] | None:
    if stored.critic and "width" in stored.critic:
        with damage_named(name):
            return Layers.of(linears_of(within("critic.values", stored.weights)))
    if not (stored.critic and maker):
        return None
    from bigtwo_agents.neural.torch_networks import made_from, values_of

    return partial(values_of, made_from(maker, [stored.critic["inputs"]], within("critic", stored.weights)))


def load_policy(path: PathLike, rules: RulesLike | None = None, **options: Any) -> Policy:
    """From a file, a checkpoint or a run's folder, to play under `rules`. The options are those of `Policy`."""
    policy = Policy(read_policy(Path(path)), str(path), **options)
    policy.check_unchanged()
    if rules is not None:
        policy.check_table(rules := Rules.load(rules))
        if not policy.stored.mixed and (changed := differences(rules, policy.trained_for)):
            notice(
                f"{path} was trained under {policy.trained_for} rules, but will play under {rules} rules, "
                f"which differ in {', '.join(changed)}"
            )
    return policy


def policy_from_spec(path: PathLike, rules: Rules, seed: int = 0, temperature: float = 0.0, code: str = "") -> Policy:
    """`code` names the module that defines its custom `network`, `encoder` and `critic`."""
    parts = custom_parts(code) if code else {}
    own = {part: parts.get(part) for part in ("network", "encoder", "critic")}
    return load_policy(path, rules, temperature=temperature, seed=seed, **own)
