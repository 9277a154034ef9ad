"""Starts, resumes or extends a run."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from bigtwo_agents.features.encoders import CUSTOM, EncoderLike
from bigtwo_agents.features.transitions import placed_records
from bigtwo_agents.jobs.notices import notice
from bigtwo_agents.loading import loaded
from bigtwo_agents.neural.network import NetworkMaker
from bigtwo_agents.neural.shipped import SHIPPED_PATHS
from bigtwo_agents.neural.stored import StoredPolicy, read_policy
from bigtwo_agents.neural.torch_networks import torch_threads
from bigtwo_env import BigTwoError, replay
from bigtwo_env.compiling.cache import compiled_aside
from bigtwo_env.errors import quoted
from bigtwo_env.files import PathLike, located
from bigtwo_env.support.threads import cores
from bigtwo_env.support.validation import find_name, match_keys
from bigtwo_train.settings.config import Config
from bigtwo_train.own_code.parts import Code, Method
from bigtwo_train.hardware.devices import check_memory, device_words, find_device, keep_freed_memory, memory_errors
from bigtwo_train.hardware.ranks import Ranks
from bigtwo_train.supervisor import Loop
from bigtwo_train.networks import seeded
from bigtwo_train.rollouts.objectives import Objective
from bigtwo_train.runs.checkpoints import State
from bigtwo_train.runs.folder import RunFolder, check_resumable, check_unused
from bigtwo_train.runs.hints import parent_hint
from bigtwo_train.runs.progress import Display
from bigtwo_train.runs.run import CONFIG_FILE, Run
from bigtwo_train.trainer import Counters, Trainer


def train(
    config: Config,
    objective: Objective | None = None,
    *,
    network: NetworkMaker | None = None,
    encoder: EncoderLike | None = None,
    method: Method | None = None,
    progress: bool = True,
) -> Run:
    """Trains in a new folder, then evaluates.

    `objective` turns a deal's scores, an array by seat, into the rewards to learn from. `network` makes your own
    policy network from the numbers of seat features and play features. `encoder` makes those features, and `method`
    is your own `Learner`.
    """
    if not isinstance(config, Config):
        raise BigTwoError(f"train needs a Config, such as Config(minutes=1), not {quoted(config)}")
    if config.out:
        check_unused(config.out.expanduser())
    code = Code(objective, network, encoder, method)
    with closing(Ranks()) as ranks:
        return _run(code.marked(with_rules_of_records(config)), code, ranks, None, None, progress)


def resume(
    folder: PathLike,
    objective: Objective | None = None,
    *,
    network: NetworkMaker | None = None,
    encoder: EncoderLike | None = None,
    method: Method | None = None,
    progress: bool = True,
    **changes: Any,
) -> Run:
    """Continues a stopped run from its last checkpoint. Give the same code that the run began with."""
    return _go_on(folder, Code(_code_only(objective, changes), network, encoder, method), changes, None, progress)


def extend(
    folder: PathLike,
    objective: Objective | None = None,
    *,
    network: NetworkMaker | None = None,
    encoder: EncoderLike | None = None,
    method: Method | None = None,
    progress: bool = True,
    **changes: Any,
) -> Run:
    """Trains a finished run for additional `minutes` or `steps`. The other arguments are those of `resume`."""
    changes = match_keys(changes, Config.model_fields, "setting")
    budget = {name: changes.pop(name) for name in ("minutes", "steps") if name in changes}
    if len(budget) != 1:
        raise BigTwoError("to extend a run, give either --minutes or --steps: how much more to train")
    more = Config(**{"minutes": 0} | budget)
    return _go_on(folder, Code(_code_only(objective, changes), network, encoder, method), changes, more, progress)


def with_rules_of_records(config: Config) -> Config:
    if config.records and "rules" not in config.model_fields_set:
        for place, record in placed_records(config.records):
            with located(place):
                return config.changed(rules=replay(record).rules)
    return config


def _go_on(given: PathLike, code: Code, changes: dict[str, Any], more: Config | None, shown: bool) -> Run:
    with closing(Ranks()) as ranks, ExitStack() as stack:
        folder, written = None, ranks.from_first(lambda: _written_config(given))
        config = _with_changes(written, changes)
        if ranks.rank == 0:
            folder = stack.enter_context(closing(RunFolder(Path(given).expanduser())))
        checkpoint = ranks.from_first(lambda: folder.checkpoint() if folder else None)
        config = _as_begun(config, written, code, checkpoint, ranks)
        return _run(_extended(config, more, checkpoint) if more else config, code, ranks, folder, checkpoint, shown)


def _code_only(objective: Objective | str | None, changes: dict[str, Any]) -> Objective | None:
    """The argument shares its name with a setting, so an objective's name is moved to the changes."""
    if not isinstance(objective, str):
        return objective
    changes["objective"] = objective
    return None


def _with_changes(written: Config, changes: dict[str, Any]) -> Config:
    """Giving the budget again, as it was, does not undo an extension."""
    config = written.changed(**changes)
    return config if "extended_at" in changes else config.changed(extended_at=written.extended_at)


def _written_config(folder: PathLike) -> Config:
    run = Run(folder)
    check_resumable(run.folder)
    return run.config


def _as_begun(config: Config, written: Config, code: Code, checkpoint: State | None, ranks: Ranks) -> Config:
    """Refuses settings and code other than those that the run began with."""
    config.check_trusted()
    config.check_resumes(written.fixed_settings())
    begun_with = checkpoint[1]["settings"] if checkpoint else written.fixed_settings()
    # The first release's configs did not say which parts were custom, but its checkpoints did.
    config = code.marked(config.changed(**{name: begun_with[name] for name in ("objective", "custom_network")}))
    config.check_resumes(begun_with)
    if checkpoint and (needed := checkpoint[1]["ranks"]) != ranks.size:
        raise BigTwoError(f"the run was made with ranks = {needed}, and must be resumed in the same way")
    return config


def _extended(config: Config, more: Config, checkpoint: State | None) -> Config:
    spent = Counters(**checkpoint[1]["counters"]) if checkpoint else Counters()
    if spent.share_of(config) < 1:
        raise BigTwoError("the run has not finished: finish it with --resume, and then extend it")
    budget = {"steps": spent.steps + more.steps} if more.steps else {"minutes": spent.seconds / 60 + more.minutes}
    share = spent.share_of(longer := config.changed(**budget))
    return longer.changed(extended_at=[*(earlier * share for earlier in config.extended_at), share])


def _run(
    config: Config, code: Code, ranks: Ranks, folder: RunFolder | None, checkpoint: State | None, shown: bool
) -> Run:
    """All that can be refused is tried before anything is written."""
    config.check_trusted()
    first, verb = ranks.rank == 0, "Resuming" if folder else "Training"
    with ExitStack() as stack:
        for context in (torch_threads(1), seeded(config.seed + ranks.rank), memory_errors()):
            stack.enter_context(context)
        if first and config.threads > 1 and cores() > 1:
            stack.enter_context(compiled_aside("bigtwo_train.learners.compile_ahead"))
        trainer = stack.enter_context(closing(_new_trainer(config, code, ranks, checkpoint)))
        config = trainer.config
        if not trainer.side_by_side and trainer.device.type == "cpu":
            stack.enter_context(torch_threads(config.threads))
        against = stack.enter_context(loaded(config.measured_against() if first else [], config.rules, config.seed))
        if folder:
            _correct_config(folder, config)
        elif first:
            folder = stack.enter_context(closing(RunFolder.create(config)))
        if folder:
            folder.begin(trainer.counters.updates, trainer.counters.steps)
        path = ranks.from_first(lambda: folder.path if folder else Path())
        display = stack.enter_context(closing(Display(shown and first)))
        rules = "a mix of" if config.mix else config.rules
        display.say(f"{verb} in {path}, under {rules} rules, on {device_words(config.device, trainer.device)}")
        results = Loop(trainer, folder, against, display).run(path)
        return Run.ended(path, config, results, network=code.network, encoder=code.encoder)


def _new_trainer(config: Config, code: Code, ranks: Ranks, checkpoint: State | None) -> Trainer:
    start = read_policy(_start_path(config)) if config.start_from and not checkpoint else None
    if start:
        config = _shaped_like(start, config)
        if ranks.rank == 0 and (hint := parent_hint(config, start)):
            notice(hint)
    ranks.check_device(device := find_device(config.device))
    check_memory(config, device)
    keep_freed_memory()
    if not checkpoint:
        return Trainer(config, code, ranks, start)
    trainer = Trainer(config, code, ranks, None, shards=len(checkpoint[1]["generators"]) // ranks.size)
    trainer.restore(*checkpoint)
    return trainer


def _correct_config(folder: RunFolder, config: Config) -> None:
    """An extension begins here, with one whole write. What may change on each resume stays as it was written."""
    written = Config.read(folder.path / CONFIG_FILE)
    if written.fixed_settings() != config.fixed_settings():
        folder.write_config(written.changed(**{name: getattr(config, name) for name in config.fixed_settings()}))


def _start_path(config: Config) -> Path:
    shipped = find_name(config.start_from, SHIPPED_PATHS)
    return SHIPPED_PATHS[shipped](config.rules) if shipped else Path(config.start_from)


def _shaped_like(start: StoredPolicy, config: Config) -> Config:
    shape = start.network if isinstance(start.network, dict) else {}
    critic = {"critic_width": start.critic["width"], "critic_features": start.critic_features} if start.critic else {}
    return config.changed(**shape | critic | ({} if start.features == CUSTOM else {"features": start.features}))
