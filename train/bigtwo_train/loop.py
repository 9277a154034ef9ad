"""The course of a run: update, measure, log and save, until the budget is spent."""

import time
from collections.abc import Sequence
from pathlib import Path

import torch

from bigtwo_agents import Agent, Result, evaluate
from bigtwo_agents.arena import evaluate_on
from bigtwo_agents.policy import POLICY_FILE
from bigtwo_env.seeds import Purpose
from bigtwo_train.belief import learn_belief
from bigtwo_train.folder import RunFolder
from bigtwo_train.interrupts import stop_requests
from bigtwo_train.metrics import Row
from bigtwo_train.progress import Display
from bigtwo_train.report import write_report
from bigtwo_train.trainer import Trainer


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
            self._display.show(row)

    def _save(self) -> None:
        state = self._trainer.state()
        if self._folder:
            self._folder.save(state, self._trainer.policy(), self._config.keep_checkpoints)

    def _report(self, results: list[Result]) -> None:
        if self._folder:
            write_report(self._folder.path, self._config, results)
