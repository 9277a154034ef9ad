"""The parts of a run that a user may give as code. They change no setting, and files never hold them."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from torch import nn

from bigtwo_agents.features.encoders import EncoderLike, FeaturesV1, FeaturesV2, name_of
from bigtwo_agents.loading import AGENTS, Spec
from bigtwo_agents.neural.network import CriticMaker, NetworkMaker
from bigtwo_env import BigTwoError
from bigtwo_env.errors import quoted
from bigtwo_env.support.validation import find_name
from bigtwo_train.learners.dmc import DeepMonteCarlo
from bigtwo_train.learners.imitation import Imitation
from bigtwo_train.learners.learner import Learner
from bigtwo_train.learners.ppo import PPO
from bigtwo_train.rollouts.objectives import Objective
from bigtwo_train.settings.config import Config
from bigtwo_train.settings.spelling import LEAGUE, SELF, anchored

Method = Callable[[Config, nn.Module, nn.Module | None], Learner]
LEARNERS: dict[str, Method] = {"ppo": PPO, "dmc": DeepMonteCarlo, "imitation": Imitation}
_FEATURES = {1: FeaturesV1, 2: FeaturesV2}


@dataclass(frozen=True)
class Code:
    objective: Objective | None = None
    network: NetworkMaker | None = None
    encoder: EncoderLike | None = None
    method: Method | None = None
    critic: CriticMaker | None = None
    agents: Mapping[str, Spec] | None = None

    def __post_init__(self) -> None:
        for part in ("objective", "network", "method", "critic"):
            given = getattr(self, part)
            if given is not None and (not callable(given) or (isinstance(given, nn.Module) and part != "objective")):
                raise BigTwoError(f"{part} must be a function or a class, not {quoted(given)}")
        if not isinstance(self.agents, Mapping | None):
            raise BigTwoError(f"agents must map names to agents, not {quoted(self.agents)}")
        for name in self.agents or {}:
            if not isinstance(name, str) or ":" in name or find_name(name, [SELF, LEAGUE, *AGENTS]):
                raise BigTwoError(
                    f"{quoted(name)} cannot name an agent of your own: choose a plain word that is not taken"
                )

    @property
    def chooses_seats(self) -> bool:
        return getattr(self.method, "seats", Learner.seats) is not Learner.seats

    def agents_by_spec(self) -> dict[str, Spec]:
        """The settings take a name for a path, if a file happens to have it."""
        return {str(spec): agent for name, agent in (self.agents or {}).items() for spec in (name, anchored(name))}

    def for_playing(self) -> dict[str, Any]:
        return {"network": self.network, "encoder": self.encoder, "critic": self.critic}

    def parts(self, config: Config) -> dict[str, Any]:
        """Those that were given, unless the settings name the very same."""
        named = {"method": LEARNERS[config.learner], "encoder": _FEATURES[config.features]}
        given = {part: code for part, code in vars(self).items() if code is not None and part != "agents"}
        return {part: code for part, code in given.items() if named.get(part) not in (code, type(code))}

    def everything(self, config: Config) -> dict[str, Any]:
        """Those parts, and the agents that it trains against."""
        agents = self.agents_by_spec()
        return self.parts(config) | {f"opponent {spec}": agents[spec] for spec in config.opponents if spec in agents}

    def names(self, config: Config) -> dict[str, str]:
        return {part: name_of(code) for part, code in self.parts(config).items()}

    def check_resumes(self, config: Config, begun_with: Collection[str]) -> None:
        given = self.parts(config)
        for part in sorted(given.keys() ^ set(begun_with)):
            if part in given:
                raise BigTwoError(f"a resumed run keeps its {part}; to use your own, begin a new run with --start-from")
            raise BigTwoError(
                f"the run has a custom {part}, and files hold no code: give it with --code, or in Python with {part}="
            )
