"""Every setting of a run."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, Self

import tomli_w
from pydantic import ConfigDict, Field, PrivateAttr, field_serializer

from bigtwo_agents.spec_text import runs_code
from bigtwo_env import BigTwoError, Rules
from bigtwo_env.errors import quoted
from bigtwo_env.files import PathLike, located
from bigtwo_env.rules import untrusted_rules
from bigtwo_env.rules.presets import PRESETS
from bigtwo_env.support.validation import Settings, match_keys
from bigtwo_train.settings.files import FORMAT, find_config, from_format_1, read_settings
from bigtwo_train.settings.mixes import RANDOM, Mixed, read_mix
from bigtwo_train.settings.recipes import USUAL_MINUTES, recipe_for
from bigtwo_train.settings.spelling import LEAGUE, SELF, absolute, agent_list, anchored, as_list, read_extra

BUDGET = ("minutes", "steps")
AGENT_LISTS = ("opponents", "against")
_FREE_ON_RESUME = {"out", "device", "checkpoint_seconds", "keep_checkpoints", "against", "final_deals", "belief_steps"}
_WEIGHTS = {"opponent_weights": "opponents", "mix_weights": "mix"}
_LARGEST = 1e30  # Larger numbers overflow in float32.


class Config(Settings):
    """The settings of a run, as an immutable value. Each is also a key of a config, and a flag."""

    model_config = ConfigDict(use_attribute_docstrings=True)
    _from_file: frozenset[str] = PrivateAttr(frozenset())  # The settings that a file gave, which may not run code.

    rules: Rules = Rules()
    """A preset or a rules file. With a mix, the rules that the run is measured under."""
    mix: tuple[Mixed, ...] = Field(default=(), max_length=64)
    """The rule sets to train on together: presets, rules files, or random for random house rules."""
    mix_weights: tuple[float, ...] = ()
    """The relative frequency of each entry of the mix. The default is equal frequencies."""
    mix_tables: int = Field(default=1, ge=1, le=64)
    """How many sets of rules each thread plays at a time. With a mix the default is 4."""
    free_leads: float = Field(default=0, ge=0, le=1)
    """The fraction of deals in which a random seat has a free lead, as when the last winner leads."""
    minutes: float = Field(default=USUAL_MINUTES, ge=0, le=1e6)
    """The wall-clock time to train for, without start-up and the final evaluation. 0 means no limit."""
    steps: int = Field(default=0, ge=0, le=10**15)
    """The number of decisions to train for, instead of minutes. This makes the run repeatable."""
    seed: int = Field(default=0, ge=0, lt=2**63)
    """The seed of the deals, the initial weights and the sampling."""
    out: Path | None = None
    """A new or empty folder for the run. The default is a new one under runs/."""
    start_from: str = ""
    """The initial policy: a file, a run, ppo, ppo-v1 or ppo-v2. It sets the shape of the networks."""

    learner: Literal["ppo", "dmc", "imitation"] = "ppo"
    """PPO, Deep Monte Carlo, or imitation of records."""
    objective: Literal["score", "win"] = "score"
    """What to maximise: the score, or the chance of going out first."""
    critic_sight: Literal["all", "own"] = "all"
    """Whether the critic sees every hand, or what the seat to move sees."""
    opponents: tuple[str, ...] = Field(default=(SELF,), min_length=1, max_length=32)
    """The opponents: self, league, or agents such as smart, planner or ppo."""
    opponent_weights: tuple[float, ...] = ()
    """The relative frequency of each opponent. The default is equal frequencies."""
    opponents_by: Literal["deal", "seat"] = "deal"
    """Whether one opponent is drawn for all the other seats of a deal, or one for each seat."""
    league_size: int = Field(default=6, ge=1, le=64)
    """The number of earlier versions of the policy that the league keeps."""
    league_interval: int = Field(default=20, ge=1)
    """The number of updates between additions to the league."""

    records: tuple[str, ...] = ()
    """Files of records for imitation to learn from."""
    imitate_seats: tuple[int, ...] = ()
    """The seats whose plays imitation learns. The default is all."""
    imitate_agents: tuple[str, ...] = ()
    """The agents whose plays imitation learns, by their names in the records. The default is all."""
    skip_bad: bool = False
    """Leave out the records that do not replay, and count them. Otherwise imitation refuses them."""
    held_out: float = Field(default=0.1, ge=0, lt=1)
    """The fraction of the recorded deals that imitation keeps for validation."""

    features: int = Field(default=2, ge=1, le=2)
    """Version of the policy's features. The default depends on the budget."""
    critic_features: int = Field(default=2, ge=1, le=2)
    """Version of the critic's features."""
    width: int = Field(default=128, ge=1, le=8192)
    """Width of the layers that read the seat. The default depends on the budget."""
    depth: int = Field(default=2, ge=1, le=16)
    """Number of layers that read the seat, and of the critic's layers. The default depends on the budget."""
    play_width: int = Field(default=128, ge=2, le=2048)
    """Width of the first layer that scores a play. Later layers are half as wide. The default depends on the budget."""
    play_depth: int = Field(default=2, ge=1, le=8)
    """Number of layers that score a play."""
    critic_width: int = Field(default=128, ge=1, le=8192)
    """Width of the critic's layers. The default depends on the budget."""

    num_envs: int = Field(default=2048, ge=1, le=262_144)
    """Number of parallel deals in each process. The default depends on the budget."""
    num_steps: int = Field(default=20, ge=1, le=1024)
    """Steps per deal between updates. The default depends on the budget, unless num_envs is given."""
    minibatches_per_step: int = Field(default=1, ge=1, le=1024)
    """Into how many minibatches PPO and imitation cut one step of all deals."""
    update_epochs: int = Field(default=1, ge=1, le=100)
    """Number of passes over each rollout."""
    learning_rate: float = Field(default=3e-3, gt=0, le=1)
    """The peak rate, which decays linearly to 0. The default depends on the budget, or is 0.0005 with start_from."""
    muon_gain: float = Field(default=0.6, ge=0, le=100)
    """Size of Muon's steps on weight matrices, as a multiple of the rate; 0 uses Adam for them too."""
    momentum: float = Field(default=0.8, ge=0, lt=1)
    """The optimiser's momentum. With start_from the default is 0.9."""
    weight_decay: float = Field(default=0.05, ge=0, le=1)
    """Decoupled weight decay: each step shrinks the weights by this times the learning rate."""
    warmup: float = Field(default=0.01, ge=0, le=1)
    """The fraction of the run over which the learning rate rises to its peak. With start_from the default is 0.1."""
    gae_lambda: float = Field(default=0.9, ge=0, le=1)
    """The lambda of generalised advantage estimation (GAE)."""
    advantage_share: float = Field(default=0.5, gt=0, le=1)
    """PPO's policy learns from this fraction of the decisions: those whose advantages are farthest from 0."""
    least_chance: float = Field(default=0.003, ge=0, le=1)
    """PPO's loss leaves out the plays that were less likely than this, unless they were made."""
    clip_coef: float = Field(default=0.2, gt=0, le=_LARGEST)
    """PPO's clipping range for the probability ratio."""
    ent_coef: float = Field(default=0.08, ge=0, le=_LARGEST)
    """Weight of the entropy bonus at the start. The default depends on the budget and on start_from."""
    final_ent_coef: float = Field(default=0.016, ge=0, le=_LARGEST)
    """Weight of the entropy bonus at the end."""
    head_coef: float = Field(default=0.5, ge=0, le=_LARGEST)
    """Weight of the loss of the value heads, with which PPO's policy also predicts the outcome. 0 means no heads."""
    max_grad_norm: float = Field(default=1.0, gt=0)
    """Gradients are clipped to this norm."""
    epsilon: float = Field(default=0.02, ge=0, le=1)
    """The fraction of Deep Monte Carlo's plays that are random."""
    belief_steps: int = Field(default=0, ge=0, le=10**12)
    """Decisions used after training to learn the belief, with which champion guesses the hidden hands."""

    device: Literal["cpu", "cuda", "mps", "auto"] = "cpu"
    """The device that runs the networks."""
    precision: Literal["float32", "bfloat16"] = "float32"
    """The networks' number format. bfloat16 may help a large network; on a CPU, our PPO is faster in float32."""
    threads: int = Field(default=2, ge=1, le=256)
    """Threads in each process. Each plays and learns from its own part of the deals."""
    checkpoint_seconds: float = Field(default=60, ge=0)
    """Seconds between checkpoints."""
    keep_checkpoints: int = Field(default=2, ge=2)
    """Number of checkpoints to keep."""
    against: tuple[str, ...] = ("random", "greedy", "smart")
    """The agents to evaluate against, during and after training, such as smart, planner, ppo or champion."""
    evaluations: int = Field(default=5, ge=0, le=10_000)
    """Number of evaluations during training, besides one at the start. 0 means none."""
    eval_deals: int = Field(default=100, ge=2, le=1_000_000)
    """Duplicate deals in each evaluation during training."""
    final_deals: int = Field(default=1000, ge=0, le=1_000_000)
    """Duplicate deals in the final evaluation. 0 means none."""

    extra: dict[str, bool | int | float | str] = Field(default_factory=dict)
    """Settings of your own, as NAME=VALUE, for your learner to read."""

    def __init__(self, /, **settings: Any) -> None:
        super().__init__(**settings)
        given = self.given()
        super().__init__(**recipe_for(given).defaults | given)
        self.model_fields_set.intersection_update(given)
        self._check_together()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Config) and dict(self) == dict(other)

    def __hash__(self) -> int:
        return hash((self.rules, self.seed, self.steps, self.minutes))

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Pickles of earlier releases hold the settings of format 1."""
        settings, private = from_format_1(state["__dict__"]), state["__pydantic_private__"] or {}
        from_file = frozenset(private.get("_from_file") or private.get("_code_from_file", ()))
        super().__setstate__(state | {"__dict__": settings, "__pydantic_private__": {"_from_file": from_file}})

    @classmethod
    def load(cls, source: PathLike, /, **changes: Any) -> "Config":
        """From a TOML file or the name of a shipped one, with any settings changed."""
        path = find_config(source)
        config = cls.read(path, **changes)
        with located(path):
            config.check_trusted()
        return config

    @classmethod
    def read(cls, path: Path, /, **changes: Any) -> "Config":
        """As `load`, but an agent that runs code is refused only when the config is used."""
        written, changes = read_settings(path, cls.model_fields), match_keys(changes, cls.model_fields, "setting")
        needed = {name: changes[name] for name in changes.keys() & {*BUDGET, *_WEIGHTS.values(), "learner"}}
        with located(path):  # Whatever is wrong in the file is told with the file's name.
            cls(**_merged(written, needed))
        return cls._with_file(_merged(written, changes), written.keys() - changes.keys())

    @classmethod
    def _with_file(cls, settings: Mapping[str, Any], from_file: Iterable[str]) -> Self:
        config = cls(**settings)
        config._from_file = frozenset(from_file)
        return config

    def given(self) -> dict[str, Any]:
        """The settings that were not left to their defaults."""
        return {name: value for name, value in self if name in self.model_fields_set}

    def changed(self, **changes: Any) -> Self:
        """The defaults of a copy follow from what it was given, as for a new config."""
        changes = match_keys(changes, type(self).model_fields, "setting")
        return self._with_file(_merged(self.given(), changes), self._from_file.difference(changes))

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        return self.changed(**update or {})

    def check_trusted(self) -> None:
        for name in self._from_file.intersection(AGENT_LISTS):
            for spec in filter(runs_code, getattr(self, name)):
                raise BigTwoError(
                    f"{quoted(spec)} runs code or asks a model, so a file cannot name it: give it with --{name}"
                )

    def fixed_opponents(self) -> list[str]:
        return [spec for spec in self.opponents if spec not in (SELF, LEAGUE)]

    def measured_against(self) -> list[str]:
        return list(dict.fromkeys([*self.against, *self.fixed_opponents()]))

    def fixed_settings(self) -> dict[str, Any]:
        """Those that a resumed run cannot change."""
        return self.model_dump(mode="json", exclude=_FREE_ON_RESUME)

    def differences(self, stored: Mapping[str, Any]) -> list[str]:
        """The `fixed_settings` that have other values in `stored`. Rules count by value, as they may gain options."""
        fixed = self.fixed_settings()
        return [
            name for name in fixed if name in stored and _by_value(name, stored[name]) != _by_value(name, fixed[name])
        ]

    def shareable_settings(self) -> dict[str, Any]:
        """For a policy file, which others may get, so they name no folder of its maker's."""
        settings = self.model_dump(mode="json", exclude={"out", "rules"})
        settings["start_from"] = Path(self.start_from).name
        return settings | {name: [Path(spec).name for spec in settings[name]] for name in (*AGENT_LISTS, "records")}

    def as_toml(self) -> str:
        """Without `out`, so that the file can start another run."""
        return tomli_w.dumps({"format": FORMAT, **self.model_dump(mode="json", exclude={"out"})})

    @classmethod
    def _spelled(cls, name: str, value: Any) -> Any:
        if name == "rules":
            return Rules.load(value)
        if name == "mix":
            return read_mix(value)
        if name == "start_from":
            return anchored(value)
        if name in AGENT_LISTS:
            return agent_list(value)
        if name == "records":
            return list(map(absolute, as_list(value)))
        if name in ("imitate_seats", "imitate_agents"):
            return as_list(value)
        if name == "extra":
            return read_extra(value)
        return super()._spelled(name, value)

    @field_serializer("rules")
    def _write_rules(self, rules: Rules) -> str | dict[str, Any]:
        return str(rules) if str(rules) in PRESETS else rules.options()

    @field_serializer("mix")
    def _write_mix(self, mix: tuple[Mixed, ...]) -> list[str | dict[str, Any]]:
        return [self._write_rules(entry) if isinstance(entry, Rules) else entry for entry in mix]

    def _check_together(self) -> None:
        if not self.minutes and not self.steps:
            raise BigTwoError("minutes or steps must be above 0")
        for name, weighed in _WEIGHTS.items():
            weights, needed = getattr(self, name), len(getattr(self, weighed))
            if weights and (len(weights) != needed or min(weights) < 0 or not sum(weights)):
                raise BigTwoError(f"{name} needs {needed} numbers, none negative and not all 0")
        if self.mix and self.records:
            raise BigTwoError("records have their own rules, so they cannot be learnt under a mix")
        if self.records and self.learner in ("ppo", "dmc"):
            raise BigTwoError(f"{self.learner} does not learn from records: add --learner imitation")
        if self.threads <= self.num_envs < self.threads * self.minibatches_per_step * self.mix_tables:
            raise BigTwoError(
                f"num_envs must be at least threads × minibatches_per_step{' × mix_tables' * (self.mix_tables > 1)}"
            )
        if self.num_envs < self.threads:
            raise BigTwoError(f"num_envs ({self.num_envs}) must be at least threads ({self.threads})")
        if self.num_envs * self.num_steps > 2**24:
            raise BigTwoError(f"num_envs × num_steps is limited to {2**24:,}")


def _by_value(name: str, stored: Any) -> object:
    if name == "mix":
        return [entry if entry == RANDOM else untrusted_rules(entry) for entry in stored]
    return untrusted_rules(stored) if name == "rules" else stored


def _merged(settings: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A new budget replaces the whole of the old, and weights go with the list that they no longer fit."""
    dropped = set(BUDGET) if changes.keys() & BUDGET else set()
    for name, weighed in _WEIGHTS.items():
        if weighed in changes and len(as_list(changes[weighed])) != len(as_list(settings.get(name))):
            dropped.add(name)
    merged = {name: value for name, value in settings.items() if name not in dropped} | dict(changes)
    if "extra" in settings and "extra" in changes:
        merged["extra"] = read_extra(settings["extra"]) | read_extra(changes["extra"])
    return merged
