"""Starts or resumes a run."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import torch

from bigtwo_agents.network import PolicyNetwork
from bigtwo_agents.policy import NetworkMaker, Policy, read_policy
from bigtwo_agents.shipped import shipped_path
from bigtwo_agents.specs import loaded
from bigtwo_env import BigTwoError
from bigtwo_env.errors import quoted
from bigtwo_env.files import PathLike
from bigtwo_env.settings import find_name
from bigtwo_train.checkpoints import State
from bigtwo_train.config import Config
from bigtwo_train.folder import RunFolder, check_unused
from bigtwo_train.loop import Loop
from bigtwo_train.objectives import Objective
from bigtwo_train.progress import Display
from bigtwo_train.ranks import Ranks
from bigtwo_train.run import CONFIG_FILE, Run
from bigtwo_train.trainer import Trainer


def train(
    config: Config, objective: Objective | None = None, *, network: NetworkMaker | None = None, progress: bool = True
) -> Run:
    """Trains in a new folder, then evaluates.

    `objective` turns a deal's scores, an array by seat, into the rewards to learn from. `network` makes your own
    policy network from the numbers of seat features and play features.
    """
    if not isinstance(config, Config):
        raise BigTwoError(f"train needs a Config, such as Config(minutes=1), not {quoted(config)}")
    if config.out:
        check_unused(config.out.expanduser())
    return _run(config, None, objective, network, progress)


def resume(
    folder: PathLike,
    objective: Objective | None = None,
    *,
    network: NetworkMaker | None = None,
    progress: bool = True,
    **changes: Any,
) -> Run:
    """Goes on from the last checkpoint, exactly. Give the `objective` and `network` that the run began with."""
    with closing(Ranks()) as ranks:
        path = Path(folder).expanduser()
        config = ranks.from_first(lambda: Config.load(Run(path).folder / CONFIG_FILE, **changes))
        return _run(config, path, objective, network, progress)


def _run(
    config: Config, old: Path | None, objective: Objective | None, network: NetworkMaker | None, shown: bool
) -> Run:
    """All that can be refused is tried before a new run's folder is made."""
    with ExitStack() as stack:
        stack.enter_context(_one_thread_an_operation())
        ranks = stack.enter_context(closing(Ranks()))
        first = ranks.rank == 0
        folder = stack.enter_context(closing(RunFolder(old))) if old and first else None
        checkpoint: State | None = ranks.from_first(lambda: folder.checkpoint() if folder else None)
        start = read_policy(_start_path(config), network) if config.start_from and not checkpoint else None
        config = _shaped_like(start, config) if start else config
        trainer = stack.enter_context(closing(Trainer(config, ranks, objective, network, start)))
        if checkpoint:
            trainer.restore(*checkpoint)
        against = stack.enter_context(loaded(config.measured_against() if first else [], config.rules, config.seed))
        if first:
            folder = folder or stack.enter_context(closing(RunFolder.create(config)))
            folder.open_log(checkpoint)
        path = ranks.from_first(lambda: folder.path if folder else Path())
        display = stack.enter_context(closing(Display(shown and first)))
        display.say(f"{'Resuming' if old else 'Training'} in {path}, under {config.rules} rules")
        loop = Loop(trainer, folder, against, display)
        loop.train(path)
        return Run._ended(path, config, network, loop.finish())


def _start_path(config: Config) -> Path:
    return shipped_path(config.rules) if find_name(config.start_from, ("ppo", "ppo-v1")) else Path(config.start_from)


def _shaped_like(start: Policy, config: Config) -> Config:
    shape = start.network.shape if type(start.network) is PolicyNetwork else {}
    shape = shape | ({"critic_width": start.critic.shape["width"]} if start.critic else {})
    return config.model_copy(update=shape)


@contextmanager
def _one_thread_an_operation() -> Iterator[None]:
    """Whole shards run side by side, which beats splitting each small operation."""
    usual = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(usual)
