"""Trains each learner for the same time, from three seeds, and prints the table of docs/training.md."""

import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import tyro

from bigtwo_agents import evaluate
from bigtwo_agents.intervals import half_width, interval
from bigtwo_agents.loading import loaded
from bigtwo_env import Rules
from bigtwo_env.support.threads import cores

RULES, SEEDS, EVALUATION_SEED = Rules.load("charlesworth"), (1, 2, 3), 2025
LEARNERS = {
    "PPO, self-play": ["quick"],
    "PPO, league": ["league", "--league-interval", "4"],
    "PPO, blind critic": ["quick", "--critic-sight", "own"],
    "Deep Monte Carlo": ["dmc"],
}


def main(against: tuple[str, ...] = ("smart", "planner"), minutes: float = 0.5, deals: int = 1000) -> None:
    """Each run has one core. `against` takes any agents, such as a cmd: bot."""
    with tempfile.TemporaryDirectory() as folder, loaded(against, RULES, EVALUATION_SEED) as opponents:

        def train(name: str, seed: int) -> None:
            settings = f"--rules {RULES} --minutes {minutes} --seed {seed} --threads 1 --against --final-deals 0"
            command = [sys.executable, "-m", "bigtwo_cli", "train", *LEARNERS[name], *settings.split()]
            subprocess.run([*command, "--out", f"{folder}/{name}{seed}"], check=True)

        with ThreadPoolExecutor(cores()) as pool:
            list(pool.map(lambda run: train(*run), product(LEARNERS, SEEDS)))
        print("| learner |", " | ".join(against), "|\n|---|" + "---|" * len(against))
        for name in LEARNERS:
            cells = []
            for opponent in opponents:
                results = [
                    evaluate(f"{folder}/{name}{seed}", opponent, RULES, deals, EVALUATION_SEED) for seed in SEEDS
                ]
                by_deal = np.mean([result.scores.mean(axis=1) for result in results], axis=0)
                means = sorted(result.mean for result in results)
                cells.append(f"{interval(by_deal.mean(), half_width(by_deal))} ({means[0]:+.2f} to {means[-1]:+.2f})")
            print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    tyro.cli(main)
