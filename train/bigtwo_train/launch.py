"""Starts, resumes or extends a run."""

from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from bigtwo_agents.arena.origins import origin_of
from bigtwo_agents.features.encoders import EncoderLike
from bigtwo_agents.jobs.notices import notice
from bigtwo_agents.loading import loaded
from bigtwo_agents.neural.network import NetworkMaker
from bigtwo_agents.neural.stored import StoredPolicy
from bigtwo_agents.neural.torch_networks import torch_threads
from bigtwo_env import BigTwoError, __version__
from bigtwo_env.compiling.cache import compiled_aside
from bigtwo_env.files import PathLike
from bigtwo_env.support.threads import cores
from bigtwo_env.support.validation import match_keys
from bigtwo_train.hardware.devices import device_words, find_device, keep_freed_memory, memory_errors
from bigtwo_train.hardware.ranks import Ranks
from bigtwo_train.learners import agreement
from bigtwo_train.networks import seeded
from bigtwo_train.own_code.identity import digests_kept
from bigtwo_train.own_code.parts import Code, Method
from bigtwo_train.rollouts.objectives import Objective
from bigtwo_train.runs.checkpoints import State
from bigtwo_train.runs.folder import RunFolder, check_resumable, check_unused
from bigtwo_train.runs.hints import parent_hint
from bigtwo_train.runs.progress import Display
from bigtwo_train.runs.provenance import Provenance
from bigtwo_train.runs.run import Run
from bigtwo_train.settings.config import BUDGET, Config
from bigtwo_train.settings.resolve import Resolved, read_parent, resolve
from bigtwo_train.supervisor import Supervisor
from bigtwo_train.trainer import Counters, Trainer


class _Start(NamedTuple):
    """Where a run stands before it trains. A new one has no folder yet, and only rank 0 ever has one."""

    config: Config
    provenance: Provenance
    parent: StoredPolicy | None
    checkpoint: State | None = None
    folder: RunFolder | None = None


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
    return begin(resolve(config), Code(objective, network, encoder, method), progress)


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
    budget = {name: changes.pop(name) for name in BUDGET if name in changes}
    if len(budget) != 1:
        raise BigTwoError("to extend a run, give either --minutes or --steps: how much more to train")
    more = Config(**{"minutes": 0} | budget)
    return _go_on(folder, Code(_code_only(objective, changes), network, encoder, method), changes, more, progress)


def begin(resolved: Resolved, code: Code, shown: bool) -> Run:
    config, recipe, parent = resolved
    if config.out:
        check_unused(config.out.expanduser())
    with closing(Ranks()) as ranks:
        if parent and ranks.rank == 0 and (hint := parent_hint(config, parent, bool(code.objective))):
            notice(hint)
        return _run(_Start(config, Provenance(recipe, list(code.parts(config))), parent), code, ranks, shown)


def _code_only(objective: Objective | str | None, changes: dict[str, Any]) -> Objective | None:
    """The argument shares its name with a setting, so an objective's name is moved to the changes."""
    if not isinstance(objective, str):
        return objective
    changes["objective"] = objective
    return None


def _go_on(given: PathLike, code: Code, changes: dict[str, Any], more: Config | None, shown: bool) -> Run:
    with closing(Ranks()) as ranks, ExitStack() as stack:
        path, folder = ranks.from_first(lambda: check_resumable(Run(given).folder)), None
        if ranks.rank == 0:
            folder = stack.enter_context(closing(RunFolder(path)))
        written, provenance = ranks.from_first(lambda: (Run(path).config, Provenance.read(path)))
        (config := written.changed(**changes)).check_trusted()
        _check_unchanged(config.differences(written.fixed_settings()))
        checkpoint = ranks.from_first(lambda: folder.checkpoint() if folder else None)
        if checkpoint:
            _check_fits(checkpoint[1], config, provenance, ranks)
            provenance = replace(provenance, own_parts=checkpoint[1]["own_parts"])
        code.check_resumes(config, provenance.own_parts)
        start = _Start(config, provenance, None if checkpoint else read_parent(config), checkpoint, folder)
        return _run(_extended(start, more) if more else start, code, ranks, shown)


def _check_fits(checkpoint: dict[str, Any], config: Config, provenance: Provenance, ranks: Ranks) -> None:
    extended = len(provenance.extended_at) > checkpoint["extensions"]
    _check_unchanged([name for name in config.differences(checkpoint["settings"]) if not (extended and name in BUDGET)])
    if checkpoint["ranks"] != ranks.size:
        raise BigTwoError(f"the run was made with ranks = {checkpoint['ranks']}, and must be resumed in the same way")


def _check_unchanged(changed: list[str]) -> None:
    for name in changed:
        way = "use --extend" if name in BUDGET else "begin a new run with --start-from"
        raise BigTwoError(f"a resumed run keeps its {name}; to change it, {way}")


def _extended(start: _Start, more: Config) -> _Start:
    spent = Counters(**start.checkpoint[1]["counters"]) if start.checkpoint else Counters()
    if spent.share_of(start.config) < 1:
        raise BigTwoError("the run has not finished: finish it with --resume, and then extend it")
    budget = {
        "steps": more.steps and spent.steps + more.steps,
        "minutes": more.minutes and spent.seconds / 60 + more.minutes,
    }
    longer = start.config.changed(**budget)
    return start._replace(config=longer, provenance=start.provenance.extended(budget, spent.share_of(longer)))


def _run(start: _Start, code: Code, ranks: Ranks, shown: bool) -> Run:
    """All that can be refused is tried before anything is written."""
    config, first = start.config, ranks.rank == 0
    with ExitStack() as stack:
        digests = stack.enter_context(digests_kept(code.parts(config)))
        for context in (torch_threads(1), seeded(config.seed + ranks.rank), memory_errors()):
            stack.enter_context(context)
        if first and config.threads > 1 and cores() > 1:
            stack.enter_context(compiled_aside(agreement.__name__))
        trainer = stack.enter_context(closing(_new_trainer(start, code, ranks)))
        if not trainer.side_by_side and trainer.device.type == "cpu":
            stack.enter_context(torch_threads(config.threads))
        against = stack.enter_context(loaded(config.measured_against() if first else [], config.rules, config.seed))
        folder = start.folder or (stack.enter_context(closing(RunFolder.create(config))) if first else None)
        if folder:
            if trainer.progress < 1:
                start.provenance.continued_by(_makers(trainer, digests), trainer.counters.updates).write(folder.path)
            folder.begin(trainer.counters.updates, trainer.counters.steps)
        path = ranks.from_first(lambda: folder.path if folder else Path())
        display = stack.enter_context(closing(Display(shown and first)))
        display.say(_first_line(start, path, trainer))
        results = Supervisor(trainer, folder, against, display).run(path)
        return Run.ended(path, config, results, network=code.network, encoder=code.encoder)


def _new_trainer(start: _Start, code: Code, ranks: Ranks) -> Trainer:
    ranks.check_device(find_device(start.config.device))
    keep_freed_memory()
    shards = len(start.checkpoint[1]["generators"]) // ranks.size if start.checkpoint else None
    trainer = Trainer(start.config, code, ranks, start.parent, start.provenance.extended_at, shards)
    if start.checkpoint:
        trainer.restore(*start.checkpoint)
    return trainer


def _makers(trainer: Trainer, digests: dict[str, str]) -> dict[str, Any]:
    names = trainer.code.names(trainer.config)
    return {
        "version": __version__,
        "code": {part: {"name": names[part], "digest": digest} for part, digest in digests.items()},
        "opponents": [origin_of(spec, spec) for spec in trainer.config.fixed_opponents()],
    }


def _first_line(start: _Start, path: Path, trainer: Trainer) -> str:
    config, recipe = start.config, start.provenance.recipe
    job = f"{'Resuming' if start.folder else 'Training'} in {path}" + f", with the recipe {recipe}" * bool(recipe)
    gradient = "kernels compute" if trainer.learner.has_compiled_gradient else "torch computes"
    place = device_words(config.device, trainer.device)
    return f"{job}, under {'a mix of' if config.mix else config.rules} rules; {gradient} the gradient on {place}"
