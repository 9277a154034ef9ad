"""Trains and scores the runs of a sweep. Whatever is already done in its folder is kept."""

import hashlib
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, closing
from itertools import product
from pathlib import Path
from typing import Any

from bigtwo_agents.arena.origins import behaviour_of, origin_of
from bigtwo_agents.features.encoders import EncoderLike
from bigtwo_agents.jobs.folders import acquired_lock
from bigtwo_agents.jobs.notices import notice
from bigtwo_agents.loading import Spec
from bigtwo_agents.neural.network import CriticMaker, NetworkMaker
from bigtwo_agents.neural.stored import POLICY_FILE
from bigtwo_env import BigTwoError
from bigtwo_env.errors import quoted
from bigtwo_env.files import PathLike, file_errors
from bigtwo_env.support.validation import whole_number
from bigtwo_train.hardware.ranks import Ranks
from bigtwo_train.own_code.identity import digest_of
from bigtwo_train.own_code.makers import changes_between, makers_of, opponents_of
from bigtwo_train.own_code.parts import Method
from bigtwo_train.rollouts.objectives import Objective
from bigtwo_train.runs.checkpoints import newest_first
from bigtwo_train.runs.folder import LOCK_FILE, is_empty
from bigtwo_train.runs.provenance import CONFIG_FILE, Provenance
from bigtwo_train.runs.run import Run
from bigtwo_train.settings.config import BUDGET, Config
from bigtwo_train.settings.files import from_format_1
from bigtwo_train.sweeps.jobs import Job, Outcome, checksum_of, do
from bigtwo_train.sweeps.summary import SWEEP_FILE, Sweep, read_sweep, write_sweep
from bigtwo_train.sweeps.table import Table
from bigtwo_train.sweeps.trials import MOST_RUNS, Source, Trial, settings_label, trials_of
from bigtwo_train.sweeps.workers import outcomes_from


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
    critic: CriticMaker | None = None,
    agents: Mapping[str, Spec] | None = None,
    executor: Executor | None = None,
    progress: bool = True,
) -> Sweep:
    """Trains each combination of the values in `vary` from `seeds` seeds. Call it again to continue after a stop.

    `vary` may list `code` too: None, files, or dicts of parts. An `executor` trains the runs side by side.
    """
    parts = {"objective": objective, "network": network, "encoder": encoder, "method": method}
    return run_sweep(config, vary or {}, seeds, out, parts | {"critic": critic, "agents": agents}, executor, progress)


def run_sweep(
    config: Config,
    vary: Mapping[str, Sequence[Any]],
    seeds: int,
    out: PathLike,
    code: Source,
    executor: Executor | None,
    progress: bool,
) -> Sweep:
    """All that can be refused is tried before any run starts."""
    ranks, seeds, folder = Ranks(), whole_number(seeds, "seeds", 1, MOST_RUNS), Path(out).expanduser()
    _check_can_sweep(config, executor, ranks)
    trials = trials_of(config, vary, seeds, code)
    names, firsts = _opponents_names(trials[0]), [_first_job(trial) for trial in trials]
    # Seed by seed, so that a sweep that is stopped has tried every setting about as often.
    runs = list(product(range(config.seed, config.seed + seeds), zip(trials, firsts, strict=True)))
    jobs = [
        job.of_seed(seed, folder.absolute() / trial.run(seed) if executor else folder / trial.run(seed))
        for seed, (trial, job) in runs
    ]
    table, shared = Table(trials, names, config.final_deals), _shared_settings(trials[0])
    with ExitStack() as held:
        ranks.from_first(lambda: _claim(folder, shared, trials[0], held))
        ranks.from_first(lambda: _check_kept_runs(folder, trials, firsts))
        owners = [(trial, seed) for seed, (trial, _) in runs]
        outcomes = outcomes_from(executor, jobs) if executor else _one_by_one(jobs, owners, progress and not ranks.rank)
        try:
            for number, outcome in held.enter_context(closing(outcomes)):
                table.add(*owners[number], outcome)
                if ranks.rank == 0:
                    _tell(number, owners, outcome, progress and executor is not None)
                    write_sweep(folder, shared, table.rows())
        except KeyboardInterrupt:
            notice("to continue the whole sweep, run the same command again")
            raise
        return ranks.from_first(lambda: Sweep(folder).drawn())


def _check_can_sweep(config: Config, executor: Executor | None, ranks: Ranks) -> None:
    if not isinstance(config, Config):
        raise BigTwoError(f"sweep needs a Config, such as Config(minutes=1), not {quoted(config)}")
    if not (config.against and config.final_deals):
        raise BigTwoError("a sweep scores its runs, so it needs agents in `against`, and `final_deals` above 0")
    if executor is not None and not hasattr(executor, "submit"):
        raise BigTwoError(f"executor must be a concurrent.futures.Executor, not {quoted(executor)}")
    if executor is not None and ranks.size > 1:
        raise BigTwoError("under torchrun the ranks train each run together, so give no executor and no --jobs")


def _opponents_names(trial: Trial) -> list[str]:
    with opponents_of(trial.resolved.config, trial.code, list(dict.fromkeys(trial.resolved.config.against))) as agents:
        return list(agents)


def _first_job(trial: Trial) -> Job:
    """It loads every opponent, so a wrong one is found now."""
    (config, recipe, parent), code = trial.resolved, trial.code
    digests, given = {part: digest_of(own) for part, own in code.everything(config).items()}, code.agents_by_spec()
    known = [
        (origin_of(spec, given.get(spec, spec)), behaviour_of(given.get(spec, spec), config.rules))
        for spec in dict.fromkeys(config.against)
    ]
    opponents = [hashlib.sha256(repr(facts).encode()).hexdigest() for facts in known]
    makers = makers_of(config, code, digests, parent)
    return Job(config, recipe, config.seed, opponents, trial.sources, digests, checksum_of(trial.sources), makers)


def _shared_settings(first: Trial) -> dict[str, Any]:
    varied = {name.partition(".")[0] for name in first.settings}
    varied |= set(BUDGET) if varied & set(BUDGET) else set()
    return {name: value for name, value in first.resolved.config.fixed_settings().items() if name not in varied}


def _claim(folder: Path, shared: dict[str, Any], first: Trial, held: ExitStack) -> None:
    with file_errors(folder, "use the folder"):
        folder.mkdir(parents=True, exist_ok=True)
        if not ((folder / SWEEP_FILE).exists() or is_empty(folder)):
            raise BigTwoError(f"{folder} is not empty: choose another --out")
        held.callback(
            acquired_lock(folder / LOCK_FILE, f"another process is sweeping in {folder}: wait for it to end").release
        )
    if not (folder / SWEEP_FILE).exists():
        write_sweep(folder, shared, [])
    before = from_format_1(read_sweep(folder)["settings"], of_run=False)
    for name in sorted(shared.keys() & first.resolved.config.differences(before)):
        raise BigTwoError(
            f"{folder} holds a sweep with another {name}, {quoted(before[name])}: give that, or another --out"
        )


def _check_kept_runs(folder: Path, trials: Sequence[Trial], firsts: Sequence[Job]) -> None:
    """Runs of different settings or code are never counted together."""
    for trial, job in zip(trials, firsts, strict=True):
        for run in (path.parent for path in sorted((folder / trial.folder).glob(f"*/{CONFIG_FILE}"))):
            provenance = Provenance.read(run)
            changed = [name for name in job.config.differences(Run(run).config.fixed_settings()) if name != "seed"]
            changed += sorted(set(provenance.own_parts) ^ job.makers["code"].keys())
            if newest_first(run) or (run / POLICY_FILE).exists():
                changed += [part for makers in provenance.made_by for part in changes_between(makers, job.makers)]
            if changed:
                raise BigTwoError(
                    f"{run} was trained with another {changed[0]}, so it cannot count together with new runs: "
                    f"give what it had, choose another --out, or move {run.parent.name} out of the sweep's folder"
                )


def _one_by_one(
    jobs: Sequence[Job], owners: Sequence[tuple[Trial, int]], progress: bool
) -> Generator[tuple[int, Outcome], None, None]:
    for number, (job, (trial, seed)) in enumerate(zip(jobs, owners, strict=True)):
        if progress:
            notice(f"run {number + 1} of {len(jobs)}: {settings_label(trial.settings)}, seed {seed}")
        yield number, do(job, trial.code, progress)


def _tell(number: int, owners: Sequence[tuple[Trial, int]], outcome: Outcome, progress: bool) -> None:
    trial, seed = owners[number]
    if isinstance(outcome, str) or progress:
        end = f"failed: {outcome}" if isinstance(outcome, str) else "is done"
        notice(f"run {number + 1} of {len(owners)} ({settings_label(trial.settings)}, seed {seed}) {end}")
