"""The default run beside this machine's matrix rate, and beside stock MaskablePPO. Needs the `clients` extra."""

import resource
import runpy
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from unittest import mock

import torch
import tyro

from bigtwo_agents import Result, evaluate
from bigtwo_agents.statistics.intervals import interval
from bigtwo_train import Config, train
from bigtwo_train.learners.learner import Experience
from bigtwo_train.trainer import Trainer

DEALS, SEED, SIDE = 2000, 2028, 1024
SHORT_RUNS = (0.25, 0.5, 1, 2, 4, 8, 16)  # Seconds.


def matrix_rate(threads: int) -> float:
    """torch's operations per second on large float32 matrices, in its best second of five."""
    torch.set_num_threads(threads)
    matrix, rates = torch.randn(SIDE, SIDE), []
    for _ in range(5):
        start, products = time.perf_counter(), 0
        while (spent := time.perf_counter() - start) < 1:
            matrix @ matrix
            products += 1
        rates.append(2 * SIDE**3 * products / spent)
    return max(rates)


def operations(trainer: Trainer, experiences: Mapping[Any, Experience]) -> int:
    """Of one update's networks, as dense products would need them. The optimiser's are left out."""
    network: Any = trainer.learner.network
    critic: Any = trainer.learner.critic
    total = 0
    for minibatch in (minibatch for experience in experiences.values() for minibatch in experience.minibatches):
        played, kept, parts = minibatch.step.decisions, minibatch.decisions, trainer.config.minibatches_per_step
        for layers, forward, backward in (
            ([*network.seat], len(played), len(kept)),
            ([network.play, *network.logit], len(played.actions), len(kept.actions)),
            ([*critic.values], len(minibatch.step.turn), len(minibatch.returns)),
        ):
            sizes = [layer.weight.numel() for layer in layers if isinstance(layer, torch.nn.Linear)]
            # Learning takes a forward pass and two products for each layer, but for the inputs' own gradient.
            total += 2 * (forward // parts * sum(sizes) + backward * (3 * sum(sizes) - sizes[0]))
    return total


def trained(**settings: Any) -> tuple[dict[str, Any], Result]:
    """The last row of a run's metrics, and its result against `greedy`."""
    with tempfile.TemporaryDirectory() as folder:
        run = train(Config(out=Path(folder), final_deals=0, **settings), progress=False)
        return run.metrics[-1], evaluate(run.agent, "greedy", deals=DEALS, seed=SEED)


def default_run() -> Result:
    counts, learn, threads = [], Trainer.learn, Config().threads

    def counted(trainer: Trainer, experiences: Mapping[Any, Experience], progress: float) -> Any:
        counts.append(operations(trainer, experiences))
        return learn(trainer, experiences, progress)

    before = matrix_rate(threads)
    with mock.patch.object(Trainer, "learn", counted):
        last, result = trained()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    rate, ours = (before + matrix_rate(threads)) / 2, sum(counts) / last["seconds"]
    print(f"The default run: {last['steps']:,} decisions, {peak:,.0f} MiB at most")
    print(f"  {sum(counts) / last['steps'] / 1e6:.2f} MFLOP per decision")
    print(f"  {ours / 1e9:.1f} GFLOPS, or {ours / rate:.0%} of the {rate / 1e9:.0f} of torch on {threads} threads")
    print(f"  {interval(result.mean, result.ci95)} points per game against greedy", flush=True)
    return result


def maskable_ppo(goal: float, minutes: float) -> float:
    """Trains against `greedy` until it scores `goal` or its time is up, and returns its best score."""
    model, agent = runpy.run_path(str(Path(__file__).parents[1] / "examples/maskable_ppo.py"))["new_model"]()
    torch.set_num_threads(Config().threads)
    spent, best = 0.0, float("-inf")
    while spent < 60 * minutes and best < goal:
        start = time.perf_counter()
        while time.perf_counter() - start < 6 * minutes:
            model.learn(1, reset_num_timesteps=False)
        spent += time.perf_counter() - start
        result = evaluate(agent, "greedy", deals=DEALS, seed=SEED)
        best = max(best, result.mean)
        print(f"MaskablePPO after {spent:4.0f} s: {interval(result.mean, result.ci95)}", flush=True)
    return best


def main(minutes: float = 10) -> None:
    """MaskablePPO may train for so many minutes."""
    best = maskable_ppo(default_run().mean, minutes)
    for seconds in SHORT_RUNS:
        last, result = trained(minutes=seconds / 60, evaluations=0)
        print(f"Our defaults after {last['seconds']:4.1f} s: {interval(result.mean, result.ci95)}", flush=True)
        if result.mean >= best:
            break


if __name__ == "__main__":
    tyro.cli(main)
