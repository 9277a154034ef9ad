"""Every setting of a run, and the TOML file that holds them."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

import tomli_w
from pydantic import ConfigDict, Field, field_serializer, model_validator

from bigtwo_agents.loading import AGENTS, runs_code
from bigtwo_env import BigTwoError, Rules
from bigtwo_env.errors import quoted
from bigtwo_env.rules import untrusted_rules
from bigtwo_env.rules.presets import PRESETS
from bigtwo_env.support.files import PathLike, located, read_toml
from bigtwo_env.support.validation import Settings, find_name, match_keys, suggestion, without_format

FORMAT = 1
SELF, LEAGUE = "self", "league"
_AGENT_LISTS = ("opponents", "against")
_FREE_ON_RESUME = {"out", "device", "checkpoint_seconds", "keep_checkpoints", "against", "final_deals", "belief_steps"}
_FINE_TUNING = {"learning_rate": 5e-4, "ent_coef": 0.03, "warmup": 0.1}


class Config(Settings):
    """The settings of a run. docs/training.md explains each."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    rules: Rules = Rules()
    """A preset or a rules file."""
    minutes: float = Field(default=2, ge=0, le=1e6)
    """Wall time to train for; 0 for no limit."""
    steps: int = Field(default=0, ge=0, le=10**15)
    """Decisions to train for, in place of minutes. This makes the run repeatable."""
    seed: int = Field(default=0, ge=0, lt=2**63)
    """Seeds the deals, the weights and the sampling."""
    out: Path | None = None
    """A new or empty folder for the run; by default one under runs/."""
    start_from: str = ""
    """A policy, a run or ppo to go on from, under any rules. It fixes the networks' shape."""

    learner: Literal["ppo", "dmc"] = "ppo"
    """PPO, or Deep Monte Carlo."""
    objective: Literal["score", "win"] = "score"
    """Learn to raise the score, or the chance of going out first."""
    critic_sight: Literal["all", "own"] = "all"
    """Whether the critic sees every hand, or what the seat to move sees."""
    opponents: tuple[str, ...] = Field(default=(SELF,), min_length=1, max_length=32)
    """Who holds the other seats: self, league, or any agents. One is drawn for each deal."""
    opponent_weights: tuple[float, ...] = ()
    """How often each opponent is drawn; evenly if empty."""
    league_size: int = Field(default=6, ge=1, le=64)
    """Past selves kept in the league."""
    league_interval: int = Field(default=20, ge=1)
    """Updates between additions to the league."""

    width: int = Field(default=96, ge=1, le=8192)
    """Width of the layers that read the seat."""
    depth: int = Field(default=2, ge=1, le=16)
    """Number of those layers, and of the critic's."""
    play_width: int = Field(default=64, ge=2, le=2048)
    """Width of the first layer that scores a play; later ones have half."""
    play_depth: int = Field(default=2, ge=1, le=8)
    """Number of those layers."""
    critic_width: int = Field(default=64, ge=1, le=8192)
    """Width of the critic's layers."""

    num_envs: int = Field(default=1536, ge=1, le=262_144)
    """Deals in play, for each rank. One step of them all is a minibatch."""
    num_steps: int = Field(default=24, ge=1, le=1024)
    """Steps of each deal between updates."""
    update_epochs: int = Field(default=1, ge=1, le=100)
    """Passes over each rollout."""
    learning_rate: float = Field(default=4e-3, gt=0, le=1)
    """The peak rate, which falls linearly to 0. With start_from the default is 0.0005."""
    muon_gain: float = Field(default=0.6, ge=0, le=100)
    """Size of Muon's steps on weight matrices, as a multiple of the rate; 0 uses Adam for them too."""
    weight_decay: float = Field(default=0.1, ge=0, le=1)
    """Shrinks the weights at each step, by this times the rate."""
    warmup: float = Field(default=0.01, ge=0, le=1)
    """Share of the run over which the rate rises to its peak. With start_from the default is 0.1."""
    gae_lambda: float = Field(default=0.95, ge=0, le=1)
    """How far advantages trust later rewards over the critic."""
    clip_coef: float = Field(default=0.2, gt=0)
    """PPO's limit on the change in a play's probability."""
    ent_coef: float = Field(default=0.07, ge=0)
    """Weight of the entropy bonus at the start. With start_from the default is 0.03."""
    final_ent_coef: float = Field(default=0.02, ge=0)
    """Its weight at the end."""
    max_grad_norm: float = Field(default=1.0, gt=0)
    """Longer gradients are cut to this length."""
    epsilon: float = Field(default=0.02, ge=0, le=1)
    """Share of Deep Monte Carlo's plays that are random."""
    belief_steps: int = Field(default=0, ge=0, le=10**12)
    """Decisions from which, after training, to learn the guess at hidden hands that champion uses."""

    device: Literal["cpu", "cuda", "mps", "auto"] = "cpu"
    """Where the networks run."""
    precision: Literal["float32", "bfloat16"] = "float32"
    """Of the networks' arithmetic. bfloat16 is faster where the hardware has it, and far slower where it has not."""
    threads: int = Field(default=2, ge=1, le=256)
    """Threads for each rank. Each plays and learns from its own share of the deals."""
    checkpoint_seconds: float = Field(default=60, ge=0)
    """Time between checkpoints."""
    keep_checkpoints: int = Field(default=2, ge=2)
    """Older checkpoints are removed."""
    against: tuple[str, ...] = ("random", "greedy", "smart")
    """Agents to be measured against, while training and after it."""
    evaluations: int = Field(default=5, ge=0, le=10_000)
    """How many times to measure while training, besides once at the start; 0 for never."""
    eval_deals: int = Field(default=100, ge=2, le=1_000_000)
    """Duplicate deals in each of those measurements."""
    final_deals: int = Field(default=1000, ge=0, le=1_000_000)
    """Duplicate deals in the closing evaluation; 0 for none."""

    def __init__(self, /, **settings: Any) -> None:
        named = match_keys(settings, type(self).model_fields, "setting")
        implied = ({"minutes": 0} if named.get("steps") not in (None, 0, "0") else {}) | (
            _FINE_TUNING if named.get("start_from") else {}
        )
        super().__init__(**implied | named)

    @classmethod
    def load(cls, source: PathLike, /, **changes: Any) -> "Config":
        """From a TOML file or the name of a shipped one, with any settings changed."""
        path, changes = _find(source), match_keys(changes, cls.model_fields, "setting")
        stored = read_toml(path)
        with located(path):
            kept = _kept_settings(stored, changes, path.parent)
            cls(**kept | {name: value for name, value in changes.items() if name in ("minutes", "steps")})
        return cls(**kept | changes)

    def fixed_opponents(self) -> list[str]:
        return [spec for spec in self.opponents if spec not in (SELF, LEAGUE)]

    def measured_against(self) -> list[str]:
        return list(dict.fromkeys([*self.against, *self.fixed_opponents()]))

    def fixed_settings(self) -> dict[str, Any]:
        """Those that a resumed run cannot change."""
        return self.model_dump(mode="json", exclude=_FREE_ON_RESUME)

    def check_resumes(self, begun_with: Mapping[str, Any]) -> None:
        """Refuses a change to the `fixed_settings` of a run. Rules count by their value, since options may be added."""
        for name, value in self.fixed_settings().items():
            stored = begun_with.get(name, value)
            if untrusted_rules(stored) != self.rules if name == "rules" else stored != value:
                raise BigTwoError(f"a resumed run keeps its {name}; to change it, begin a new run with --start-from")

    def as_toml(self) -> str:
        """Without `out`, so that the file can start another run."""
        return tomli_w.dumps({"format": FORMAT, **self.model_dump(mode="json", exclude={"out"})})

    @classmethod
    def _spelled(cls, name: str, value: Any) -> Any:
        if name == "rules":
            return Rules.load(value)
        if name == "start_from":
            return _anchored(value)
        if name in _AGENT_LISTS:
            return _agent_list(value)
        return super()._spelled(name, value)

    @field_serializer("rules")
    def _write_rules(self, rules: Rules) -> str | dict[str, Any]:
        return str(rules) if str(rules) in PRESETS else rules.options()

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        weights = self.opponent_weights
        if not self.minutes and not self.steps:
            raise BigTwoError("minutes or steps must be above 0")
        if weights and (len(weights) != len(self.opponents) or min(weights) < 0 or not sum(weights)):
            raise BigTwoError(f"opponent_weights needs {len(self.opponents)} numbers, none negative and not all 0")
        if self.num_envs < self.threads:
            raise BigTwoError(f"num_envs ({self.num_envs}) must be at least threads ({self.threads})")
        if self.num_envs * self.num_steps > 2**24:
            raise BigTwoError(f"num_envs × num_steps is limited to {2**24:,}")
        return self


def _agent_list(value: object) -> list[object]:
    specs = value if isinstance(value, list | tuple) else [value]
    return [find_name(spec, (SELF, LEAGUE)) or _anchored(spec) for spec in specs]


def _anchored(spec: object) -> object:
    """A policy's path is made absolute, so that the run can be resumed from any folder."""
    is_path = isinstance(spec, Path) or (isinstance(spec, str) and not find_name(spec, AGENTS) and os.path.exists(spec))  # noqa: PTH110
    return str(Path(str(spec)).absolute()) if is_path else spec


def shipped_configs() -> dict[str, Path]:
    """They lie in the checkout's `configs/`, which the wheel carries inside this package."""
    here = Path(__file__).parent
    folder = here / "configs" if (here / "configs").is_dir() else here.parents[1] / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.toml")) if not path.stem.endswith("rules")}


def _find(source: PathLike) -> Path:
    shipped = shipped_configs()
    if name := find_name(source, shipped):
        return shipped[name]
    if Path(source).suffix or Path(source).parent != Path() or find_name(str(source), map(str, Path().iterdir())):
        return Path(source)
    raise BigTwoError(f"unknown config {quoted(source)}; {suggestion(source, shipped)}")


def _kept_settings(stored: Mapping[str, Any], changes: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    settings = match_keys(without_format(stored, FORMAT, "config"), Config.model_fields, "setting")
    replaced = {*changes, *(("minutes", "steps") if {"minutes", "steps"} & set(changes) else ())}
    kept = {name: value for name, value in settings.items() if name not in replaced}
    for name in _AGENT_LISTS:
        for spec in _agent_list(kept.get(name, [])):
            if isinstance(spec, str) and runs_code(spec):
                raise BigTwoError(f"{quoted(spec)} runs code, so a file cannot name it: give it with --{name}")
    rules = kept.get("rules")
    if isinstance(rules, str) and rules.endswith(".toml") and rules.isprintable() and (folder / rules[:200]).is_file():
        kept["rules"] = folder / rules
    return kept
