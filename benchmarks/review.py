"""Measures how steady a review's grades are, and whether it ranks agents rightly. docs/reviews.md has the figures."""

import time
from typing import Literal

import numpy as np
import tyro

from bigtwo_agents import evaluate, load, review
from bigtwo_agents.statistics.intervals import interval
from bigtwo_env import Game

JUDGE = "ppo-v2"
AGENTS = ("random", "greedy", "smart", "planner", JUDGE)
Part = Literal["steadiness", "ranking", "speed"]


def games(agent: str, against: str, deals: int, seed: int) -> list[dict]:
    """`agent` holds seat 0."""
    players = [load(agent, seed=seed), *[load(against, seed=seed + 1)] * 3]
    records = []
    for number in range(deals):
        game = Game(seed=seed * 1_000_000 + number)
        while not game.over:
            game.play(players[game.turn].choose(game.view(game.turn)))
        records.append(game.record())
    return records


def steadiness(deals: int, seed: int) -> None:
    records = games("smart", "smart", deals, seed)
    first, second = (
        np.array([c.grade for c in review(records, seat=0, agent=JUDGE, seed=own).choices]) for own in (0, 1)
    )
    clear = first != "unclear"
    print(f"{len(first):,} choices of smart: {clear.mean():.1%} of the grades are clear")
    print(f"with another seed, {(first != second)[clear].mean():.1%} of those change, counting changes to unclear")


def ranking(deals: int, seed: int) -> None:
    print(f"| agent | points lost per game | agreement | score against `{JUDGE}` |")
    for agent in AGENTS:
        (player,) = review(games(agent, JUDGE, deals, seed), seat=0, agent=JUDGE).players
        result = evaluate(agent, JUDGE, deals=5000, seed=seed)
        lost = interval(player["loss"], player["ci95"]).removeprefix("+")
        print(f"| `{agent}` | {lost} | {player['agreement']:.0%} | {interval(result.mean, result.ci95)} |", flush=True)


def speed(deals: int, seed: int) -> None:
    seconds = []
    for record in games("smart", "smart", deals + 1, seed):
        start = time.perf_counter()
        review(record, seat=0, agent=JUDGE)
        seconds.append(time.perf_counter() - start)
    print(f"one seat's deal: median {np.median(seconds[1:]):.2f} s, longest {max(seconds[1:]):.2f} s")


def main(deals: int = 300, seed: int = 2026, parts: tuple[Part, ...] = ("steadiness", "ranking", "speed")) -> None:
    for part in parts:
        {"steadiness": steadiness, "ranking": ranking, "speed": speed}[part](deals, seed)


if __name__ == "__main__":
    tyro.cli(main)
