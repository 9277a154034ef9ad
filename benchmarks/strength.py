"""Measures the shipped agents, and prints the tables of docs/agents.md."""

import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

import tyro

from bigtwo_agents import evaluate
from bigtwo_agents.intervals import interval
from bigtwo_env.rules.presets import PRESETS

SEED = 2026
LADDER = {"random": 2000, "greedy": 2000, "smart": 2000, "planner": 2000, "ucb": 200, "ismcts": 200}  # Deals.
CHAMPION_DEALS = 150
# The usual rate and entropy cost a start from `ppo` more than it wins back against `ppo` in so short a run.
RESPONSES = {"ppo": "--learning-rate 0.00012 --ent-coef 0.012 --final-ent-coef 0.005", "planner": ""}
Part = Literal["yardstick", "ppo", "champion", "responses"]


def score(agent: str, against: str, rules: str, deals: int) -> str:
    result = evaluate(agent, against, rules, deals, SEED)
    return interval(result.mean, result.ci95)


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def best_response(agent: str) -> str:
    """On one core, so that two can train side by side."""
    with tempfile.TemporaryDirectory() as folder:
        settings = f"best-response --rules charlesworth --threads 1 --start-from ppo --opponents {agent} --seed {SEED}"
        command = [sys.executable, "-m", "bigtwo_cli", "train", *settings.split(), "--out", folder]
        command += RESPONSES[agent].split()
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()[-1]


def main(yardstick: str = "", parts: tuple[Part, ...] = ("yardstick", "ppo", "champion", "responses")) -> None:
    """`yardstick` is the spec of the outside network, as 'cmd:python bot.py'; without it, that part is left out."""
    if "yardstick" in parts and yardstick:
        for agent, deals in (("ppo", 10_000), ("champion", 3000)):
            result = evaluate(agent, yardstick, "charlesworth", deals, SEED)
            figures = interval(result.mean, result.ci95), f"{result.win_rate:.1%}"
            print_row(f"`{agent}`", f"{deals:,}", *figures)
    if "ppo" in parts:
        for rules in PRESETS:
            print_row(f"`{rules}`", *(score("ppo", against, rules, deals) for against, deals in LADDER.items()))
    if "champion" in parts:
        print_row("`champion`", *(score("champion", against, "standard", CHAMPION_DEALS) for against in LADDER))
    if "responses" in parts:
        with ThreadPoolExecutor(2) as pool:
            print(*pool.map(best_response, RESPONSES), sep="\n")


if __name__ == "__main__":
    tyro.cli(main)
