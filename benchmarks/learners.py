"""The tables of learners in docs/training.md: their scores after the same time, and the rates of PPO's subclasses."""

import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat

import numpy as np
import tyro
from torch import Tensor

from bigtwo_agents.statistics.intervals import interval
from bigtwo_env.support.threads import cores
from bigtwo_train import PPO, Config, Minibatch, Rollout, sweep, train


class OwnTurns(PPO):
    """Takes each seat's advantages from one of its own decisions to the next, as a single-agent learner would.

    Our PPO bootstraps from the very next decision, which a blind critic sees from another seat's side.
    """

    def advantages(self, rollout: Rollout, values: np.ndarray) -> np.ndarray:
        gains, target = np.zeros_like(values[:-1]), values[-1]
        for number, step in reversed(list(enumerate(rollout.steps))):
            target = step.rewards + ~step.done[:, None] * target
            gains[number] = target - values[number]
            moved = step.turn[:, None] == np.arange(values.shape[2])
            target = np.where(moved, values[number] + self.config.gae_lambda * gains[number], target)
        return gains


LEARNERS = {
    "PPO, self-play": ("quick", {}, None),
    "PPO, league": ("league", {"league_interval": 4}, None),
    "PPO, blind critic": ("quick", {"critic_sight": "own"}, None),
    "PPO, blind critic, from own turn to own turn": ("quick", {"critic_sight": "own", "gae_lambda": 0.8}, OwnTurns),
    "PPO, all hands seen, from own turn to own turn": ("quick", {"gae_lambda": 0.8}, OwnTurns),
    "Deep Monte Carlo": ("dmc", {}, None),
}


class PassesLess(PPO):
    def extra_losses(self, minibatch: Minibatch, log_probs: Tensor, progress: float) -> dict[str, Tensor]:
        passes = self.tensor(minibatch.decisions.actions == 0)
        return {"passing": 0.001 * log_probs.exp()[passes].sum() / len(minibatch.decisions)}


class Filtered(PassesLess):
    filters_extra_losses = True


class Empty(PPO):
    pass


IDEAS = {
    "the default run": None,
    "an empty subclass": Empty,
    "one extra loss": PassesLess,
    "the same, filtered": Filtered,
}


def rates(steps: int = 600_000, rounds: int = 10) -> None:
    """Decisions per second with the default settings. The learners take turns, so that all meet the same machine."""
    found: dict[str, list[float]] = {name: [] for name in IDEAS}
    for name in [*IDEAS] * rounds:
        with tempfile.TemporaryDirectory() as folder:
            config = Config(**dict(Config()) | {"minutes": 0, "steps": steps, "against": [], "out": folder})
            last = train(config, method=IDEAS[name], progress=False).metrics[-1]
        found[name].append(last["steps"] / last["seconds"])
    for name, measured in found.items():
        low, share, high = np.quantile(np.divide(measured, found["the default run"]), [0.25, 0.5, 0.75])
        print(f"{np.median(measured):9,.0f}  {share:4.0%} (quartiles {low:.0%} to {high:.0%})  {name}")


def row(name: str, shared: dict) -> str:
    source, changes, method = LEARNERS[name]
    with tempfile.TemporaryDirectory() as folder:
        done = sweep(Config.load(source, **changes | shared), out=folder, method=method, progress=False)
    return f"| {name} | " + " | ".join(interval(result["mean"], result["ci95"]) for result in done.results) + " |"


def scores(against: tuple[str, ...] = ("smart", "planner", "ppo-v1"), minutes: float = 0.5, deals: int = 2000) -> None:
    """Each run has one core. `against` takes any agents, such as a cmd: bot."""
    shared = {"rules": "charlesworth", "threads": 1, "seed": 2025, "evaluations": 0}
    shared |= {"against": against, "minutes": minutes, "final_deals": deals}
    print("| learner |", " | ".join(against), "|\n|---|" + "---|" * len(against))
    with ProcessPoolExecutor(cores(), multiprocessing.get_context("spawn")) as pool:
        for line in pool.map(row, LEARNERS, repeat(shared)):
            print(line, flush=True)


if __name__ == "__main__":
    tyro.extras.subcommand_cli_from_dict({"scores": scores, "rates": rates})
