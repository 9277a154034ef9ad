"""The course of a run: update, measure, log and save until the budget is spent, and then evaluate."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from threading import Event
from typing import Any

import torch

from bigtwo_agents import Agent, Result, evaluate
from bigtwo_agents.arena.evaluation import evaluate_on
from bigtwo_agents.neural.policy import Policy
from bigtwo_agents.neural.torch_networks import torch_threads, weights_of
from bigtwo_env.support.seeds import Purpose
from bigtwo_train.hardware.ranks import Ranks
from bigtwo_train.learners.belief import learn_belief
from bigtwo_train.learners.ppo import PPO
from bigtwo_train.optimiser import share_since
from bigtwo_train.own_code.parts import Code
from bigtwo_train.runs.folder import RunFolder
from bigtwo_train.runs.hints import resume_hint
from bigtwo_train.runs.metrics import Row
from bigtwo_train.runs.progress import Display
from bigtwo_train.runs.provenance import Provenance
from bigtwo_train.runs.report import REPORT_FILE, write_report
from bigtwo_train.runs.results import read_results, store_result
from bigtwo_train.runs.run import Run
from bigtwo_train.runs.signals import interruptible, stop_requests
from bigtwo_train.settings.config import Config
from bigtwo_train.snapshots import snapshot
from bigtwo_train.trainer import Trainer

Callback = Callable[[Row], object]


class _WithExtraLoss(PPO):
    def extra_losses(self, *arguments: Any, **options: Any) -> dict[str, torch.Tensor]:
        return {}


class Supervisor:
    """Every rank runs it. Only rank 0 has a folder, and opponents to measure against."""

    def __init__(
        self,
        trainer: Trainer,
        folder: RunFolder | None,
        against: Mapping[str, Agent],
        display: Display,
        callback: Callback | None,
    ) -> None:
        self._trainer, self._folder, self._against, self._display = trainer, folder, against, display
        self._config, self._ranks, self._counters = trainer.config, trainer.ranks, trainer.counters
        self._callback = callback

    def run(self, path: Path) -> list[Result]:
        """Returns the closing evaluation. A run that is stopped is saved and reported, and says how to go on."""
        updates = self._counters.updates
        stop = self._train()
        self._display.close()
        try:
            if stop:
                raise stop
            with interruptible():
                results = self._finish(self._folder) if self._folder else []
                self._report(self._counters.updates > updates)
                return results
        except BaseException as error:
            if error is not stop and not isinstance(error, KeyboardInterrupt):
                raise
            with stop_requests():
                self._report(self._counters.updates > updates)
            self._display.say(resume_hint(path, self._config, self._trainer.code != Code()))
            raise

    def _train(self) -> BaseException | None:
        """Returns what stopped it early: a signal, or the callback's exception."""
        self._warm_up()
        saved_at = self._counters.seconds
        with stop_requests() as asked:
            stop = self._measure_start()
            self._origin = time.perf_counter() - self._counters.seconds
            while self._trainer.progress < 1 and not stop:
                stop = self._update(asked)
                due = self._counters.seconds - saved_at >= self._config.checkpoint_seconds
                if due and self._trainer.progress < 1 and not stop:
                    self._save()
                    saved_at = self._counters.seconds
            self._save()
        return stop or (KeyboardInterrupt() if asked.is_set() else None)

    def _measure_start(self) -> BaseException | None:
        config, counters = self._config, self._counters
        if counters.updates or counters.evaluations or not (config.evaluations and config.measured_against()):
            return None
        counters.evaluations = 1
        return self._log(self._measure(config.eval_deals))

    def _warm_up(self) -> None:
        """Compiles or loads the kernels, on a tiny run of their own. That is not part of the time spent training."""
        config, learner = self._config, "dmc" if self._trainer.learner.critic is None else "ppo"
        features = {"features": config.features, "critic_features": config.critic_features}
        tiny = Config(rules=config.rules, learner=learner, threads=1, num_envs=2, num_steps=1, width=16, **features)
        trainer = Trainer(tiny, Code(method=_WithExtraLoss if self._has_extra_losses() else None), Ranks(alone=True))
        trainer.learn(trainer.gather(), 0.0)
        if self._counters.updates:
            self._measure(deals=1)

    def _has_extra_losses(self) -> bool:
        return self._trainer.learner.has_compiled_gradient and self._trainer.learner.replaces(PPO, "extra_losses")

    def _finish(self, folder: RunFolder) -> list[Result]:
        config, policy, updates = self._config, self._trainer.policy(), self._counters.updates
        policy.name = str(folder.path)
        if config.belief_steps:
            self._add_belief(folder, policy)
        results = []
        for name, agent in self._against.items() if config.final_deals else []:
            result = evaluate(policy, agent, config.rules, config.final_deals, config.seed, workers=self._workers())
            results.append(replace(result, against=name))
            store_result(folder.path, updates, results[-1])
        return results or read_results(folder.path, updates)

    def _add_belief(self, folder: RunFolder, policy: Policy) -> None:
        how = {"belief_steps": self._config.belief_steps, "belief_updates": self._counters.updates}
        if folder.found and folder.found.belief and how.items() <= folder.found.belief_origin().items():
            return
        self._display.say("Learning to guess the hidden hands")
        with torch_threads(1):
            belief, nats = learn_belief(policy, self._config, self._config.threads if self._trainer.side_by_side else 1)
        stored = self._trainer.stored_policies()[""]
        folder.save_policy(stored.with_belief(weights_of(belief), belief.shape, belief_nats=nats, **how))
        provenance = Provenance.read(folder.path)
        replace(provenance, raised=provenance.raised | {"belief_steps": self._config.belief_steps}).write(folder.path)

    def _workers(self, usual: int | None = None) -> int | None:
        return 1 if self._trainer.device.type == "mps" else usual  # MPS crashes when several threads call it.

    def _update(self, asked: Event) -> BaseException | None:
        counters, steps_before, start = self._counters, self._counters.steps, time.perf_counter()
        row = self._trainer.update()
        seconds = time.perf_counter() - start
        # All ranks go by rank 0's clock, so that their schedules agree.
        clock = (time.perf_counter() - self._origin) * (self._ranks.rank == 0)
        counters.seconds, stops = self._ranks.sum(torch.tensor([clock, asked.is_set()], dtype=torch.float64)).tolist()
        row |= {f"time/{job}": spent / seconds for job, spent in self._trainer.seconds_by_job().items()}
        row["charts/steps_per_second"] = (counters.steps - steps_before) / seconds
        spent = share_since(self._trainer.last_extension, self._trainer.progress)
        if (due := 1 + int(spent * self._config.evaluations)) > counters.evaluations:
            counters.evaluations = due
            row |= self._measure(self._config.eval_deals)
        return self._log(row) or (KeyboardInterrupt() if stops else None)

    def _measure(self, deals: int) -> Row:
        config = self._config
        if not (config.evaluations and self._against):
            return {}
        policy, start, workers = self._trainer.policy(), time.perf_counter(), self._workers(config.threads)
        row: Row = {}
        for name, agent in self._against.items():
            result = evaluate_on(Purpose.MONITORING_DEALS, policy, agent, config.rules, deals, config.seed, workers)
            figures = {"score": result.mean, "ci95": result.ci95, "win_rate": result.win_rate}
            row |= {f"{kind}/{name}": figure for kind, figure in figures.items() if math.isfinite(figure)}
        return row | {"seconds_measuring": time.perf_counter() - start}

    def _log(self, figures: Row) -> BaseException | None:
        """Returns the callback's exception, on every rank."""
        counters = self._counters
        where = {"update": counters.updates, "steps": counters.steps, "seconds": counters.seconds}
        row = where | {"progress": self._trainer.progress} | figures
        if self._folder:
            self._folder.log.add(row)
            if counters.steps:
                self._display.show_row(row)
        return self._ranks.from_first(lambda: self._called_back(row))[0]

    def _called_back(self, row: Row) -> list[BaseException | None]:
        try:
            if self._callback:
                self._callback(row)
        except BaseException as error:
            return [error]
        return [None]

    def _save(self) -> None:
        policies = self._trainer.stored_policies()
        state = snapshot(self._trainer, policies[""])
        if self._folder:
            self._folder.save(state, policies, self._config.keep_checkpoints)

    def _report(self, trained: bool) -> None:
        """The first release kept its results in the report alone, so a report is never replaced by one with less."""
        if self._folder:
            path = self._folder.path
            if (results := read_results(path, self._counters.updates)) or trained or not (path / REPORT_FILE).exists():
                write_report(path, Run(path).config, results)
