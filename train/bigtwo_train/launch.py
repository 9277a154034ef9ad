"""Starts, resumes or extends a run."""

from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, NamedTuple

import torch

from bigtwo_agents.features.encoders import EncoderLike
from bigtwo_agents.jobs.notices import notice
from bigtwo_agents.loading import Spec
from bigtwo_agents.neural.network import CriticMaker, NetworkMaker
from bigtwo_agents.neural.stored import StoredPolicy
from bigtwo_agents.neural.torch_networks import torch_threads
from bigtwo_env import BigTwoError
from bigtwo_env.compiling.cache import compiled_aside
from bigtwo_env.errors import quoted
from bigtwo_env.files import PathLike
from bigtwo_env.support.threads import cores
from bigtwo_env.support.validation import match_keys
from bigtwo_train.hardware.devices import device_words, find_device, keep_freed_memory, memory_errors
from bigtwo_train.hardware.ranks import Ranks
from bigtwo_train.learners import agreement
from bigtwo_train.learners.learner import Learner
from bigtwo_train.learners.ppo import PPO
from bigtwo_train.networks import seeded
from bigtwo_train.own_code.identity import digests_kept
from bigtwo_train.own_code.makers import changes_between, makers_of, opponents_of
from bigtwo_train.own_code.parts import Code, Method
from bigtwo_train.rollouts.objectives import Objective
from bigtwo_train.runs.checkpoints import State
from bigtwo_train.runs.folder import RunFolder, check_resumable, check_unused
from bigtwo_train.runs.progress import Display
from bigtwo_train.runs.provenance import PROVENANCE_FILE, Provenance, release_that_began
from bigtwo_train.runs.run import Run
from bigtwo_train.settings.config import BUDGET, Config
from bigtwo_train.settings.files import with_agents_of
from bigtwo_train.settings.resolve import Resolved, check_requests, read_parent, resolve
from bigtwo_train.snapshots import restore
from bigtwo_train.supervisor import Callback, Supervisor
from bigtwo_train.trainer import Counters, Trainer


class Watchers(NamedTuple):
    progress: bool
    callback: Callback | None = None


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
    critic: CriticMaker | None = None,
    agents: Mapping[str, Spec] | None = None,
    callback: Callback | None = None,
    progress: bool = True,
) -> Run:
    """Trains in a new folder, then evaluates.

    `objective` turns a deal's scores, an array by seat, into the rewards to learn from. `network` makes your own
    policy network from the numbers of seat features and play features, and `critic` your own critic from the size of
    its input. `encoder` makes those features, and `method` is your own `Learner`. The settings may name any of
    `agents`. `callback` is called with each row of metrics; if it raises, the run is saved and stops.
    """
    resolved, code = resolve(config), Code(objective, network, encoder, method, critic, agents)
    check_requests(config, code.agents_by_spec())
    return begin(resolved, code, Watchers(progress, callback))


def resume(
    folder: PathLike,
    objective: Objective | None = None,
    *,
    callback: Callback | None = None,
    progress: bool = True,
    **changes: Any,
) -> Run:
    """Continues a stopped run from its last checkpoint. Give its custom parts again, as for `train`."""
    return go_on(folder, _code_among(changes, objective), changes, Watchers(progress, callback))


def extend(
    folder: PathLike,
    objective: Objective | None = None,
    *,
    callback: Callback | None = None,
    progress: bool = True,
    **changes: Any,
) -> Run:
    """Trains a finished run for additional `minutes` or `steps`. The other arguments are those of `resume`."""
    code, changes = _code_among(changes, objective), match_keys(changes, Config.model_fields, "setting")
    budget = {name: changes.pop(name) for name in BUDGET if name in changes}
    if len(budget) != 1:
        raise BigTwoError("to extend a run, give either --minutes or --steps: how much more to train")
    return go_on(folder, code, changes, Watchers(progress, callback), more=Config(**{"minutes": 0} | budget))


def begin(resolved: Resolved, code: Code, watchers: Watchers) -> Run:
    (config, recipe, parent), ranks = resolved, Ranks()
    if out := config.out:
        ranks.from_first(lambda: check_unused(out.expanduser()))
    return _run(_Start(config, Provenance(recipe, list(code.parts(config))), parent), code, ranks, watchers)


def _code_among(changes: dict[str, Any], objective: Objective | str | None) -> Code:
    """Takes the custom parts out. An objective's name is a setting."""
    if isinstance(objective, str):
        changes["objective"], objective = objective, None
    return Code(objective, **{part.name: changes.pop(part.name, None) for part in fields(Code)[1:]})


def go_on(given: PathLike, code: Code, changes: dict[str, Any], watchers: Watchers, more: Config | None = None) -> Run:
    ranks = Ranks()
    with ExitStack() as stack:
        path, folder = ranks.from_first(lambda: check_resumable(Run(given).folder)), None
        if ranks.rank == 0:
            folder = stack.enter_context(closing(RunFolder(path)))
        written, provenance = ranks.from_first(lambda: (Run(path).config, Provenance.read(path)))
        changes = with_agents_of(ranks.from_first(lambda: release_that_began(path)), changes)
        (config := written.changed(**changes)).check_trusted()
        _check_unchanged(config.differences(written.fixed_settings()))
        if config.against != written.against:
            check_requests(Config(**changes), code.agents_by_spec())
        checkpoint = ranks.from_first(lambda: folder.checkpoint() if folder else None)
        if checkpoint:
            _check_fits(checkpoint[1], config, provenance, ranks)
            provenance = replace(provenance, own_parts=checkpoint[1]["own_parts"])
        code.check_resumes(config, provenance.own_parts)
        start = _Start(config, provenance, None if checkpoint else read_parent(config), checkpoint, folder)
        return _run(_extended(start, more) if more else start, code, ranks, watchers)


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


def _run(start: _Start, code: Code, ranks: Ranks, watchers: Watchers) -> Run:
    """All that can be refused is tried before anything is written."""
    config, first = start.config, ranks.rank == 0
    if not (watchers.callback is None or callable(watchers.callback)):
        raise BigTwoError(f"callback must be a function of a row of metrics, not {quoted(watchers.callback)}")
    with ExitStack() as stack:
        digests = stack.enter_context(digests_kept(code.everything(config)))
        for context in (torch_threads(1), seeded(config.seed + ranks.rank), memory_errors()):
            stack.enter_context(context)
        if first and config.threads > 1 and cores() > 1:
            stack.enter_context(compiled_aside(agreement.__name__))
        trainer = stack.enter_context(closing(_new_trainer(start, code, ranks)))
        if not trainer.side_by_side and trainer.device.type == "cpu":
            stack.enter_context(torch_threads(config.threads))
        # A caller's own autocast would keep the weights that it saw first.
        stack.enter_context(torch.autocast(trainer.device.type, enabled=False))
        against = stack.enter_context(opponents_of(config, code, config.measured_against() if first else []))
        makers = makers_of(config, code, digests, start.parent) if first and trainer.progress < 1 else None
        folder = start.folder or (stack.enter_context(closing(RunFolder.create(config))) if first else None)
        if folder:
            if makers:
                _record(folder, start.provenance, makers, trainer.counters.updates)
            folder.begin(trainer.counters.updates, trainer.counters.steps, trainer.counters.evaluations)
        path = ranks.from_first(lambda: folder.path if folder else Path())
        display = stack.enter_context(closing(Display(watchers.progress and first)))
        display.say(_first_line(start, path, trainer))
        results = Supervisor(trainer, folder, against, display, watchers.callback).run(path)
        return Run.ended(path, config, results, **code.for_playing())


def _new_trainer(start: _Start, code: Code, ranks: Ranks) -> Trainer:
    ranks.check_device(find_device(start.config.device))
    keep_freed_memory()
    shards = len(start.checkpoint[1]["generators"]) // ranks.size if start.checkpoint else None
    trainer = Trainer(start.config, code, ranks, start.parent, start.provenance.extended_at, shards)
    if start.checkpoint:
        restore(trainer, *start.checkpoint)
    return trainer


def _record(folder: RunFolder, provenance: Provenance, makers: dict[str, Any], updates: int) -> None:
    earlier = [entry for entry in provenance.made_by if entry["from_update"] < updates]
    changed = changes_between(earlier[-1], makers) if earlier else []
    if changed:
        notice(f"the run goes on with another {' and '.join(changed)}; its {PROVENANCE_FILE} records that")
    if changed or not earlier or earlier[-1]["version"] != makers["version"]:
        earlier.append({"from_update": updates, **makers})
    replace(provenance, made_by=earlier).write(folder.path)


def _first_line(start: _Start, path: Path, trainer: Trainer) -> str:
    config, recipe = start.config, start.provenance.recipe
    job = f"{'Resuming' if start.folder else 'Training'} in {path}" + f", with the recipe {recipe}" * bool(recipe)
    gradient = "kernels compute" if trainer.learner.has_compiled_gradient else "torch computes"
    place = device_words(config.device, trainer.device)
    line = f"{job}, under {'a mix of' if config.mix else config.rules} rules; {gradient} the gradient on {place}"
    return line + _about_heads(trainer.learner)


def _about_heads(learner: Learner) -> str:
    if learner.value_heads:
        return ""
    could_have = isinstance(learner, PPO) and learner.config.head_coef and not learner.policies
    return "; no value heads" + ", since the network names no layers in `heads_on`" * bool(could_have)
