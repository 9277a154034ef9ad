"""Trains and scores the runs of a sweep. Whatever is already done in its folder is kept."""

import hashlib
import math
import os
import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

from bigtwo_agents import Result, evaluate
from bigtwo_agents.features.encoders import EncoderLike
from bigtwo_agents.jobs.notices import notice
from bigtwo_agents.loading import loaded
from bigtwo_agents.neural.network import NetworkMaker
from bigtwo_agents.neural.stored import read_policy
from bigtwo_env import BigTwoError
from bigtwo_env.errors import quoted
from bigtwo_env.files import PathLike, file_errors
from bigtwo_env.support.validation import match_name, whole_number
from bigtwo_train.launch import begin, resume
from bigtwo_train.own_code.parts import Code, Method
from bigtwo_train.rollouts.objectives import Objective
from bigtwo_train.runs.folder import is_empty
from bigtwo_train.runs.provenance import CONFIG_FILE
from bigtwo_train.runs.results import store_result
from bigtwo_train.runs.run import Run
from bigtwo_train.settings.config import BUDGET, Config
from bigtwo_train.settings.files import from_format_1
from bigtwo_train.settings.resolve import Resolved, resolve
from bigtwo_train.sweeps.summary import (
    PLOT_FILE,
    SWEEP_FILE,
    Sweep,
    read_sweep,
    settings_label,
    summary_row,
    write_sweep,
)

MOST_RUNS = 10_000
_SHARED = ("seed", "out", "against", "final_deals")  # The sweep sets these, so that its runs can be compared.


@dataclass
class _Trial:
    """One choice of the varied settings, and its seeds' results so far."""

    settings: dict[str, Any]
    resolved: Resolved
    results: dict[str, list[Result]] = field(default_factory=dict)  # By run, within the sweep's folder.

    @property
    def name(self) -> str:
        """Safe as a folder's name on any system. A digest tells apart those that had to be changed."""
        text = settings_label(self.settings).replace(", ", ",") if self.settings else "runs"
        safe = re.sub(r"[^a-z0-9_=,.+-]|\.$", "-", text.lower())[:80]
        return safe if safe == text else f"{safe}-{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:6]}"

    def rows(self) -> list[dict[str, Any]]:
        by_opponent = zip(*self.results.values(), strict=True)
        return [summary_row(self.settings, list(self.results), results) for results in by_opponent]


def sweep(
    config: Config,
    vary: Mapping[str, Sequence[Any]] | None = None,
    seeds: int = 3,
    *,
    out: PathLike,
    objective: Objective | None = None,
    network: NetworkMaker | None = None,
    encoder: EncoderLike | None = None,
    method: Method | None = None,
    progress: bool = True,
) -> Sweep:
    """Trains each combination of the values in `vary` from `seeds` seeds. Call it again to continue after a stop."""
    if not isinstance(config, Config):
        raise BigTwoError(f"sweep needs a Config, such as Config(minutes=1), not {quoted(config)}")
    if not (config.against and config.final_deals):
        raise BigTwoError("a sweep scores its runs, so it needs agents in `against`, and `final_deals` above 0")
    if int(os.environ.get("WORLD_SIZE", 1)) > 1:
        raise BigTwoError("a sweep runs in one process: start it without torchrun")
    code, seeds = Code(objective, network, encoder, method), whole_number(seeds, "seeds", 1, MOST_RUNS)
    trials, folder = _trials(config, vary or {}, seeds), Path(out).expanduser()
    shared = _claim(folder, trials[0])
    # Seed by seed, so that a sweep that is stopped has tried every setting about as often.
    for number, (seed, trial) in enumerate(product(range(config.seed, config.seed + seeds), trials), 1):
        run = f"{trial.name}/seed-{seed}"
        if progress:
            notice(f"run {number} of {seeds * len(trials)}: {settings_label(trial.settings)}, seed {seed}")
        try:
            trial.results[run] = _scored(
                trial.resolved.changed(seed=seed, out=folder / run), config.seed, code, progress
            )
        except KeyboardInterrupt:
            notice("to continue the whole sweep, run the same command again")
            raise
        write_sweep(folder, shared, [row for trial in trials for row in trial.rows()])
    done = Sweep(folder)
    with file_errors(folder / PLOT_FILE, "write"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        done.plot().savefig(folder / PLOT_FILE, dpi=150)
    return done


def _trials(config: Config, vary: Mapping[str, Sequence[Any]], seeds: int) -> list[_Trial]:
    """All have the defaults of the first. Every setting and opponent is checked before any run starts."""
    if not isinstance(vary, Mapping) or not all(isinstance(v, list | tuple | range) and v for v in vary.values()):
        raise BigTwoError("vary must map settings to lists of values, as in {'learning_rate': [0.001, 0.004]}")
    names = [_setting(name) for name in vary]
    if len(set(names)) < len(names):
        raise BigTwoError(f"a setting is varied twice among {', '.join(names)}")
    if (runs := seeds * math.prod(map(len, vary.values()))) > MOST_RUNS:
        raise BigTwoError(f"a sweep is limited to {MOST_RUNS:,} runs, not {runs:,}")
    rows = [dict(zip(names, values, strict=True)) for values in product(*vary.values())]
    first = resolve(config.changed(**_changes(rows[0])))
    trials = [_trial(first, values) for values in rows]
    if len({trial.name for trial in trials}) < len(trials):
        raise BigTwoError("a varied setting has the same value twice")
    configs = [trial.resolved.config for trial in trials]
    for rules, specs in {(one.rules, tuple(one.measured_against())) for one in configs}:
        with loaded(specs, rules, config.seed):
            pass
    return trials


def _setting(name: str) -> str:
    head, dot, own = str(name).partition(".")
    setting = match_name(head, Config.model_fields, "setting")
    if setting in _SHARED:
        raise BigTwoError(f"{setting} cannot be varied, since the sweep sets it for all of its runs")
    if (setting == "extra") != bool(dot and own):
        raise BigTwoError(f"cannot vary {quoted(name)}: name a setting, or one of your own as extra.NAME")
    return setting + dot + own


def _changes(values: dict[str, Any]) -> dict[str, Any]:
    own = [f"{name.removeprefix('extra.')}={value}" for name, value in values.items() if name.startswith("extra.")]
    return {name: value for name, value in values.items() if not name.startswith("extra.")} | {"extra": own}


def _trial(first: Resolved, values: dict[str, Any]) -> _Trial:
    asked = first.changed(**_changes(values)).config
    varied, _, parent = resolve(asked)
    for name in varied.differences(asked.fixed_settings()):
        raise BigTwoError(f"start_from sets {name}, which would differ from what this sweep asks for: sweep it apart")
    read = varied.model_dump(mode="json") | {f"extra.{name}": value for name, value in varied.extra.items()}
    labels = {name: str(varied.rules) if name == "rules" else read[name] for name in values}
    return _Trial(labels, Resolved(varied, first.recipe, parent))


def _claim(folder: Path, first: _Trial) -> dict[str, Any]:
    """Returns the settings that all its runs share."""
    varied = {name.partition(".")[0] for name in first.settings}
    varied |= set(BUDGET) if varied & set(BUDGET) else set()
    shared = {name: value for name, value in first.resolved.config.fixed_settings().items() if name not in varied}
    with file_errors(folder, "use the folder"):
        if (folder / SWEEP_FILE).exists():
            before = from_format_1(read_sweep(folder)["settings"], of_run=False)
            for name in set(first.resolved.config.differences(before)) - varied:
                raise BigTwoError(f"{folder} holds a sweep with another {name}: choose another --out")
            return shared
        folder.mkdir(parents=True, exist_ok=True)
        if not is_empty(folder):
            raise BigTwoError(f"{folder} is not empty: choose another --out")
    write_sweep(folder, shared, [])
    return shared


def _scored(resolved: Resolved, seed: int, code: Code, progress: bool) -> list[Result]:
    """Trains the run as far as it is not yet trained, and plays the deals of `seed` against each opponent."""
    config = resolved.config
    folder = Path(config.out or "")
    run = Run(folder, network=code.network, encoder=code.encoder) if (folder / CONFIG_FILE).exists() else None
    for name in config.differences(run.config.fixed_settings()) if run else []:
        raise BigTwoError(f"{folder} holds a run with another {name}: choose another --out")
    if not run:
        run = begin(resolved.changed(final_deals=0), code, progress)
    elif not run.results:
        run = resume(folder, opponents=config.opponents, against=config.against, progress=progress, **vars(code))
    results = []
    with loaded(config.against, config.rules, seed) as opponents:
        for opponent in opponents:
            wanted = opponent.name, seed, config.final_deals
            result = next((old for old in run.results if (old.against, old.seed, old.deals) == wanted), None)
            if result is None:
                result = evaluate(run.agent, opponent, config.rules, config.final_deals, seed)
                store_result(folder, read_policy(folder).training["updates"], result)
            results.append(result)
    return results
