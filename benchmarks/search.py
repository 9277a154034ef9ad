"""Rollouts from one view: `sample_batch` and `play_out`, beside `sample_game` and `Game`, in one run."""

import statistics
import time

import numpy as np

from bigtwo_agents import Agent, load, play_out
from bigtwo_env import Game, View

ROLLOUTS = 1000


def one_at_a_time(view: View, agent: Agent) -> None:
    rng = np.random.default_rng(0)
    for _ in range(ROLLOUTS):
        game = view.sample_game(rng)
        while not game.over:
            game.play(agent.choose(game.view(game.turn)))


def in_a_batch(view: View, agent: Agent) -> None:
    play_out(view.sample_batch(ROLLOUTS, seed=0), agent)


def main() -> None:
    game, smart = Game(seed=1), load("smart")
    view, seconds = game.view(game.turn), {one_at_a_time: [], in_a_batch: []}
    for _ in range(3):
        for way, times in seconds.items():
            start = time.perf_counter()
            way(view, smart)
            times.append(time.perf_counter() - start)
    slow, fast = map(statistics.median, seconds.values())
    print(f"{ROLLOUTS:,} rollouts by smart: {slow:.2f} s one at a time, {fast:.4f} s in a batch: {slow / fast:.0f}×")


if __name__ == "__main__":
    main()
