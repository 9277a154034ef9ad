"""The parts of a run that a user may give as code. Files never hold them, and only say that they were given."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from torch import nn

from bigtwo_agents.features.encoders import CUSTOM, EncoderLike, encoding_by, name_of
from bigtwo_agents.neural.network import NetworkMaker
from bigtwo_env import BigTwoError
from bigtwo_env.errors import quoted
from bigtwo_train.settings.config import Config
from bigtwo_train.learners.dmc import DeepMonteCarlo
from bigtwo_train.learners.imitation import Imitation
from bigtwo_train.learners.learner import Learner
from bigtwo_train.learners.ppo import PPO
from bigtwo_train.rollouts.objectives import Objective

Method = Callable[[Config, nn.Module, nn.Module | None], Learner]
LEARNERS: dict[str, Method] = {"ppo": PPO, "dmc": DeepMonteCarlo, "imitation": Imitation}


@dataclass(frozen=True)
class Code:
    objective: Objective | None = None
    network: NetworkMaker | None = None
    encoder: EncoderLike | None = None
    method: Method | None = None

    def __post_init__(self) -> None:
        for part in ("objective", "network", "method"):
            given = getattr(self, part)
            if given is not None and (not callable(given) or (isinstance(given, nn.Module) and part != "objective")):
                raise BigTwoError(f"{part} must be a function or a class, not {quoted(given)}")

    def marked(self, config: Config) -> Config:
        """The settings, saying which parts are custom. Those that they already call custom must be given."""
        marks: dict[str, tuple[str, bool, Any]] = {
            "objective": ("objective", bool(self.objective), CUSTOM),
            "network": ("custom_network", bool(self.network), True),
            "encoder": ("custom_encoder", encoding_by(self.encoder).is_custom, True),
            "method": ("learner", bool(self.method), self._learner_name()),
        }
        for part, (setting, given, mark) in marks.items():
            if not given and getattr(config, setting) == mark:
                raise BigTwoError(
                    f"the settings say {setting} = {json.dumps(mark)}, and files hold no code: "
                    f"give the {part} with --code, or in Python with {part}="
                )
        return config.changed(
            **{setting: mark for setting, given, mark in marks.values() if given} | self._features(config)
        )

    def _features(self, config: Config) -> dict[str, object]:
        """Our own may be given as an encoder. A user's network may count on their columns, so its default is fixed."""
        if self.encoder is not None and not (encoding := encoding_by(self.encoder)).is_custom:
            return {"features": encoding.version}
        return {"features": 1} if self.network and not config.mix and "features" not in config.model_fields_set else {}

    def names(self) -> dict[str, str]:
        return {part: name_of(given) for part, given in vars(self).items() if given is not None}

    def _learner_name(self) -> str:
        return next((name for name, method in LEARNERS.items() if method is self.method), CUSTOM)
