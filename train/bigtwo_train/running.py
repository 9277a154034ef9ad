"""Starts or resumes a run, and takes it to its end: update, measure, log and save."""

import signal
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import torch

from bigtwo_agents import Agent, Result, evaluate
from bigtwo_agents.arena.evaluation import evaluate_on
from bigtwo_agents.loading import loaded
from bigtwo_agents.neural.network import PolicyNetwork
from bigtwo_agents.neural.policy import POLICY_FILE, NetworkMaker, Policy, read_policy
from bigtwo_agents.neural.shipped import shipped_path
from bigtwo_env import BigTwoError
from bigtwo_env.errors import quoted
from bigtwo_env.support.files import PathLike
from bigtwo_env.support.seeds import Purpose
from bigtwo_env.support.validation import find_name
from bigtwo_train.config import Config
from bigtwo_train.distributed import Ranks
from bigtwo_train.learners.belief import learn_belief
from bigtwo_train.objectives import Objective
from bigtwo_train.runs.checkpoints import State
from bigtwo_train.runs.folder import RunFolder, check_unused
from bigtwo_train.runs.metrics import Row
from bigtwo_train.runs.progress import Display
from bigtwo_train.runs.report import write_report
from bigtwo_train.runs.run import CONFIG_FILE, Run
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
        return Run.ended(path, config, network, loop.finish())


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


class Loop:
    """Every rank runs it. Only rank 0 has a folder, and opponents to measure against."""

    def __init__(self, trainer: Trainer, folder: RunFolder | None, against: Sequence[Agent], display: Display) -> None:
        self._trainer, self._folder, self._against, self._display = trainer, folder, against, display
        self._config, self._ranks, self._counters = trainer.config, trainer.ranks, trainer.counters

    def train(self, path: Path) -> None:
        self._trainer.warm_up()
        self._measure(deals=1)
        self._origin = time.perf_counter() - self._counters.seconds
        saved_at, stop = self._counters.seconds, False
        with stop_requests() as asked:
            while self._trainer.progress < 1 and not stop:
                stop = self._update(asked.is_set())
                due = self._counters.seconds - saved_at >= self._config.checkpoint_seconds
                if due and self._trainer.progress < 1 and not stop:
                    self._save()
                    saved_at = self._counters.seconds
            self._save()
        self._display.close()
        if stop:
            self._report([])
            self._display.say(f"Saved. Go on with: bigtwo train --resume {path}")
            raise KeyboardInterrupt

    def finish(self) -> list[Result]:
        config, policy = self._config, self._trainer.policy()
        policy.name = str(self._folder.path) if self._folder else ""
        if self._folder and config.belief_steps:
            self._display.say("Learning to guess the hidden hands")
            policy.belief, nats = learn_belief(policy.network, config)
            policy.training["belief_nats"] = nats
            policy.save(self._folder.path / POLICY_FILE)
        opponents = self._against if config.final_deals else []
        results = [evaluate(policy, agent, config.rules, config.final_deals, config.seed) for agent in opponents]
        self._report(results)
        return results

    def _update(self, stop: bool) -> bool:
        """Returns whether any rank was asked to stop."""
        counters, steps_before, start = self._counters, self._counters.steps, time.perf_counter()
        row = self._trainer.update()
        seconds = time.perf_counter() - start
        # All ranks go by rank 0's clock, so that their schedules agree.
        clock = (time.perf_counter() - self._origin) * (self._ranks.rank == 0)
        counters.seconds, stops = self._ranks.sum(torch.tensor([clock, stop], dtype=torch.float64)).tolist()
        row |= {f"time/{job}": spent / seconds for job, spent in self._trainer.seconds_by_job().items()}
        row["charts/steps_per_second"] = (counters.steps - steps_before) / seconds
        if (due := 1 + int(self._trainer.progress * self._config.evaluations)) > counters.evaluations:
            counters.evaluations = due
            row |= self._measure(self._config.eval_deals)
        where = {"update": counters.updates, "steps": counters.steps, "seconds": counters.seconds}
        self._log(where | {"progress": max(self._trainer.progress, 1e-9)} | row)
        return stops > 0

    def _measure(self, deals: int) -> Row:
        config = self._config
        row: Row = {}
        for agent in self._against if config.evaluations else []:
            result = evaluate_on(
                Purpose.MONITORING_DEALS,
                self._trainer.policy(),
                agent,
                config.rules,
                deals,
                config.seed,
                config.threads,
            )
            row |= {
                f"score/{agent.name}": result.mean,
                f"ci95/{agent.name}": result.ci95,
                f"win_rate/{agent.name}": result.win_rate,
            }
        return row

    def _log(self, row: Row) -> None:
        if self._folder:
            self._folder.log.add(row)
            self._display.show_row(row)

    def _save(self) -> None:
        state = self._trainer.state()
        if self._folder:
            self._folder.save(state, self._trainer.policy(), self._config.keep_checkpoints)

    def _report(self, results: list[Result]) -> None:
        if self._folder:
            write_report(self._folder.path, self._config, results)


@contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """The first signal sets the event. A second Ctrl-C interrupts at once."""
    asked = threading.Event()

    def note(number: int, frame: object) -> None:
        if asked.is_set() and number == signal.SIGINT:
            raise KeyboardInterrupt
        asked.set()

    signals = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    usual = {number: signal.signal(number, note) for number in signals}
    try:
        yield asked
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
