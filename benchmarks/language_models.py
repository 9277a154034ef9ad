"""Measures what concurrent requests gain, and how many games tell agents apart, for docs/language-models.md."""

import runpy
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from typing import Literal

import numpy as np
import tyro

from bigtwo_agents import compare, evaluate, load, review
from bigtwo_agents.statistics.intervals import half_width, interval
from bigtwo_agents.studies.estimates import ratio
from bigtwo_env import read_records

AGENTS, JUDGES = ("smart", "planner", "ppo-v2"), ("ppo-v2", "ppo-v1")
POWER = (1.96 + 0.84) ** 2  # For a 95% interval that leaves out 0 in four trials of five.


def concurrency(deals: int = 16) -> None:
    scripted = runpy.run_path(str(Path(__file__).parents[1] / "tests/chat_server.py"))
    evaluate(lambda view: view.legal[0], deals=1)  # Loads the kernels.
    seconds = {}
    with scripted["ChatServer"](lambda request: time.sleep(0.2) or scripted["highest"](request)) as server:
        for at_once in (1, 32):
            with load(f"llm:scripted:base_url={server.url},concurrency={at_once}") as model:
                start = time.perf_counter()
                requests = evaluate(model, deals=deals).summary()["requests"]
                seconds[at_once] = time.perf_counter() - start
            print(f"{at_once} in flight: {requests} requests in {seconds[at_once]:.1f} s", flush=True)
    print(f"{seconds[1] / seconds[32]:.1f} times as fast")


def judged(agent: str, judge: str, games: int, seed: int) -> np.ndarray:
    """The points lost and the choices in each game against `smart`. Every agent gets the same hands."""
    with tempfile.TemporaryDirectory() as folder:
        evaluate(agent, "smart", deals=games, seed=seed, fresh=True, record=Path(folder, "games.jsonl"))
        records = list(read_records(Path(folder, "games.jsonl")))
    totals = np.zeros((2, games))
    for seat in range(4):
        for choice in review(records[seat::4], seat=seat, agent=judge, workers=1).choices:
            totals[:, seat + 4 * (choice.deal - 1)] += choice.loss, 1
    return totals


def needed(differences: np.ndarray) -> int:
    return int(np.ceil(POWER * differences.var(ddof=1) / differences.mean() ** 2))


def shown(samples: np.ndarray) -> str:
    return interval(samples.mean(), half_width(samples))


def ranking(games: int, seed: int) -> None:
    scores = {}
    for worse, better in pairwise(AGENTS):
        both = compare(better, worse, "smart", deals=5000, seed=seed)
        scores[better] = (both.first.scores - both.second.scores).mean(axis=1)
        print(f"{better} over {worse}: {shown(scores[better])} in score, seen in {4 * needed(scores[better])} games")
    for judge in JUDGES:
        losses = {agent: judged(agent, judge, games, seed) for agent in AGENTS}
        print(f"judged by {judge}, per choice:", *(f"{agent} {shown(ratio(*losses[agent]))};" for agent in AGENTS))
        for worse, better in pairwise(AGENTS):
            per_choice, per_game = ratio(*losses[worse]) - ratio(*losses[better]), (losses[worse] - losses[better])[0]
            print(f"  {better} over {worse}: {shown(per_choice)} per choice, seen in {needed(per_choice)} games;")
            print(f"    {shown(per_game)} per game", flush=True)


def main(part: Literal["concurrency", "ranking"], /, games: int = 80, seed: int = 2026) -> None:
    concurrency() if part == "concurrency" else ranking(games, seed)


if __name__ == "__main__":
    tyro.cli(main)
