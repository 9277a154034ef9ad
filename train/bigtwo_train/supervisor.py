"""The course of a run: update, measure, log and save until the budget is spent, and then evaluate."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from threading import Event
from typing import Literal

import torch

from bigtwo_agents import Agent, Result, evaluate
from bigtwo_agents.arena.evaluation import evaluate_on
from bigtwo_agents.neural.policy import Policy
from bigtwo_agents.neural.torch_networks import torch_threads, weights_of
from bigtwo_env.support.seeds import Purpose
from bigtwo_train.hardware.ranks import Ranks
from bigtwo_train.learners.belief import learn_belief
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
from bigtwo_train.trainer import Trainer


class Supervisor:
    """Every rank runs it. Only rank 0 has a folder, and opponents to measure against."""

    def __init__(self, trainer: Trainer, folder: RunFolder | None, against: Sequence[Agent], display: Display) -> None:
        self._trainer, self._folder, self._against, self._display = trainer, folder, against, display
        self._config, self._ranks, self._counters = trainer.config, trainer.ranks, trainer.counters

    def run(self, path: Path) -> list[Result]:
        """Returns the closing evaluation. A run that is stopped is saved and reported, and says how to go on."""
        updates = self._counters.updates
        stopped = self._train()
        self._display.close()
        try:
            if stopped:
                raise KeyboardInterrupt
            with interruptible():
                results = self._finish(self._folder) if self._folder else []
                self._report(self._counters.updates > updates)
                return results
        except KeyboardInterrupt:
            with stop_requests():
                self._report(self._counters.updates > updates)
            self._display.say(resume_hint(path, self._config, bool(self._trainer.code.parts(self._config))))
            raise

    def _train(self) -> bool:
        """Returns whether it was asked to stop."""
        self._warm_up()
        self._origin = time.perf_counter() - self._counters.seconds
        saved_at, stop = self._counters.seconds, False
        with stop_requests() as asked:
            while self._trainer.progress < 1 and not stop:
                stop = self._update(asked)
                due = self._counters.seconds - saved_at >= self._config.checkpoint_seconds
                if due and self._trainer.progress < 1 and not stop:
                    self._save()
                    saved_at = self._counters.seconds
            self._save()
        return stop or asked.is_set()

    def _warm_up(self) -> None:
        """Compiles or loads the kernels, on a tiny run of their own. That is not part of the time spent training."""
        learner: Literal["ppo", "dmc"] = "dmc" if self._trainer.learner.critic is None else "ppo"
        tiny = Config(
            rules=self._config.rules,
            learner=learner,
            features=self._config.features,
            critic_features=self._config.critic_features,
            threads=1,
            num_envs=2,
            num_steps=1,
            width=16,
        )
        Trainer(tiny, Code(), Ranks(alone=True)).update()
        self._measure(deals=1)

    def _finish(self, folder: RunFolder) -> list[Result]:
        config, policy, updates = self._config, self._trainer.policy(), self._counters.updates
        policy.name = str(folder.path)
        if config.belief_steps:
            self._add_belief(folder, policy)
        results = []
        for agent in self._against if config.final_deals else []:
            results.append(
                evaluate(policy, agent, config.rules, config.final_deals, config.seed, workers=self._workers())
            )
            store_result(folder.path, updates, results[-1])
        return results or read_results(folder.path, updates)

    def _add_belief(self, folder: RunFolder, policy: Policy) -> None:
        how = {"belief_steps": self._config.belief_steps, "belief_updates": self._counters.updates}
        if folder.found and folder.found.belief and how.items() <= folder.found.belief_origin().items():
            return
        self._display.say("Learning to guess the hidden hands")
        with torch_threads(1):
            belief, nats = learn_belief(policy, self._config, self._config.threads if self._trainer.side_by_side else 1)
        folder.save_policy(policy.stored.with_belief(weights_of(belief), belief.shape, belief_nats=nats, **how))
        provenance = Provenance.read(folder.path)
        replace(provenance, raised=provenance.raised | {"belief_steps": self._config.belief_steps}).write(folder.path)

    def _workers(self, usual: int | None = None) -> int | None:
        return 1 if self._trainer.device.type == "mps" else usual  # MPS crashes when several threads call it.

    def _update(self, asked: Event) -> bool:
        """Returns whether any rank was asked to stop."""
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
        where = {"update": counters.updates, "steps": counters.steps, "seconds": counters.seconds}
        self._log(where | {"progress": max(self._trainer.progress, 1e-9)} | row)
        return stops > 0

    def _measure(self, deals: int) -> Row:
        config = self._config
        if not (config.evaluations and self._against):
            return {}
        policy, start, workers = self._trainer.policy(), time.perf_counter(), self._workers(config.threads)
        row: Row = {}
        for agent in self._against:
            result = evaluate_on(Purpose.MONITORING_DEALS, policy, agent, config.rules, deals, config.seed, workers)
            figures = {"score": result.mean, "ci95": result.ci95, "win_rate": result.win_rate}
            row |= {f"{name}/{agent.name}": figure for name, figure in figures.items()}
        return row | {"seconds_measuring": time.perf_counter() - start}

    def _log(self, row: Row) -> None:
        if self._folder:
            self._folder.log.add(row)
            self._display.show_row(row)

    def _save(self) -> None:
        state = self._trainer.state()
        if self._folder:
            self._folder.save(state, self._trainer.stored_policy(), self._config.keep_checkpoints)

    def _report(self, trained: bool) -> None:
        """The first release kept its results in the report alone, so a report is never replaced by one with less."""
        if self._folder:
            path = self._folder.path
            if (results := read_results(path, self._counters.updates)) or trained or not (path / REPORT_FILE).exists():
                write_report(path, Run(path).config, results)
