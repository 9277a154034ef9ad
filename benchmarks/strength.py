"""Measures the shipped agents, and prints the tables of docs/agents.md. All parts together take several hours."""

import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal, get_args

import numpy as np
import tyro

from bigtwo_agents import Result, compare, evaluate
from bigtwo_agents.statistics.intervals import half_width, interval
from bigtwo_env.rules import RulesLike
from bigtwo_env.rules.presets import PRESETS
from bigtwo_train import Run
from bigtwo_train.settings.mixes import random_rules

SEED = 2026
TABLES = {name: name for name in PRESETS} | {"three players": {"players": 3}, "two players": {"players": 2}}
BASELINES = {"random": 2000, "greedy": 2000, "smart": 2000, "planner": 2000, "ucb": 200, "ismcts": 200}  # Deals.
HEADLINES = {"ppo-v2": 10_000, "ppo-v1": 10_000, "champion-v2": 3000, "champion-v1": 3000}
BUDGETS = {24: 3000, 96: 3000, 288: 1000}  # Deals, by samples.
# With the usual rate and entropy, a start from `ppo-v1` loses more than it wins back against it in so short a run.
RESPONSES = {
    "ppo-v1": "--learning-rate 0.00012 --ent-coef 0.012 --final-ent-coef 0.005",
    "planner": "--learning-rate 0.0005 --ent-coef 0.03 --final-ent-coef 0.02",
}
Part = Literal["versions", "baselines", "budgets", "responses"]


def measured(agent: str, against: str, rules: RulesLike, deals: int) -> Result:
    return evaluate(agent, against, rules, deals, SEED)


def print_row(label: str, results: Iterable[Result], *notes: str) -> None:
    print("|", " | ".join([label, *(interval(one.mean, one.ci95) for one in results), *notes]), "|", flush=True)


def against_the_yardstick(weights: Path, agents: Iterable[str]) -> None:
    spec = "cmd:" + shlex.join([sys.executable, str(Path(__file__).with_name("yardstick.py")), str(weights)])
    for agent in agents:
        result = measured(agent, spec, "charlesworth", HEADLINES[agent])
        print_row(f"`{agent}` | {result.deals:,}", [result], f"{result.win_rate:.1%}")


def versions() -> None:
    for name, rules in TABLES.items():
        print_row(name, [measured("ppo-v2", "ppo-v1", rules, 10_000)])
    rng = np.random.default_rng(SEED)  # Training draws its rules from other streams.
    means = np.array([measured("ppo-v2", "ppo-v1", random_rules(rng), 1000).mean for _ in range(20)])
    print(f"| 20 random rule sets | {interval(means.mean(), half_width(means))}, the lowest {means.min():+.2f} |")


def baselines() -> None:
    for rules in PRESETS:
        for agent in ("ppo-v2", "ppo-v1"):
            print_row(
                f"`{rules}` | `{agent}`", (measured(agent, one, rules, deals) for one, deals in BASELINES.items())
            )


def budgets() -> None:
    """With each search's gain over its own policy on the same deals."""
    for samples, deals in BUDGETS.items():
        both = compare(f"champion-v2:samples={samples}", "ppo-v2", "ppo-v1", "charlesworth", deals, SEED)
        result, gain = both.first, interval(both.mean, both.ci95)
        print_row(f"{samples} | {deals:,}", [result], gain, f"{result.ms_per_move:.0f}")


def best_response(agent: str) -> list[Result]:
    """On one core, so that two can train side by side."""
    with tempfile.TemporaryDirectory() as folder:
        settings = (
            f"best-response --rules charlesworth --threads 1 --start-from ppo-v1 --opponents {agent} --seed {SEED}"
        )
        command = [sys.executable, "-m", "bigtwo_cli", "train", *settings.split(), "--out", folder]
        command += RESPONSES[agent].split()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return Run(folder).results


def responses() -> None:
    with ThreadPoolExecutor(2) as pool:
        for agent, results in zip(RESPONSES, pool.map(best_response, RESPONSES), strict=True):
            print_row(f"`{agent}`", results)


def main(
    yardstick: Path | None = None, agents: tuple[str, ...] = tuple(HEADLINES), parts: tuple[Part, ...] = ()
) -> None:
    """Measures the shipped agents.

    Args:
        yardstick: The path of modelParameters136500, to measure against it.
        agents: Those to measure against the yardstick.
        parts: The other tables to make. The default is none with --yardstick, and otherwise all.
    """
    if yardstick:
        against_the_yardstick(yardstick, agents)
    makers = {maker.__name__: maker for maker in (versions, baselines, budgets, responses)}
    for part in parts or (() if yardstick else get_args(Part)):
        makers[part]()


if __name__ == "__main__":
    tyro.cli(main)
