"""This checkout beside an earlier commit, in one run: time to strength, speed of play and start-up.

The two take turns, since a shared machine's speed drifts. Run it on an idle machine, from a clone with its history.
"""

import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Literal

import numpy as np
import tyro

from bigtwo_agents import evaluate
from bigtwo_agents.statistics.intervals import crossed_half_width, interval

ROOT = Path(__file__).parents[1]
RULES, SEEDS, EVALUATION_SEED = "charlesworth", (21, 22, 23), 2027
Part = Literal["strength", "play", "start-up"]
PLAY = """
import sys, time
from bigtwo_agents import evaluate, load
from bigtwo_env import Batch
policy, batch, spent = load("ppo-v1"), Batch(size=1024, seed=0, skip_forced=True), []
for _ in range(300):
    views, start = batch.views(), time.perf_counter()
    actions = policy.act(views)
    spent.append(time.perf_counter() - start)
    batch.step(actions)
champion = load(sys.argv[1])
evaluate(champion, "greedy", deals=1, workers=1)
print(1e6 * sum(spent[100:]) / 200 / 1024, evaluate(champion, "greedy", deals=6, workers=1).ms_per_move)
"""


@dataclass
class Version:
    name: str
    source: Path
    folder: Path  # For its kernel cache and its runs.
    champion: str

    def run(self, *args: str, **variables: str) -> tuple[float, str]:
        """The seconds until it has exited, and what it printed."""
        paths = os.pathsep.join(str(self.source / part) for part in ("", "agents", "train", "cli"))
        variables |= {"PYTHONPATH": paths, "NUMBA_CACHE_DIR": str(self.folder / "cache")}
        self.folder.mkdir(exist_ok=True)
        start, command = time.perf_counter(), [sys.executable, *args]
        done = subprocess.run(command, env=os.environ | variables, cwd=self.folder, capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr)
        return time.perf_counter() - start, done.stdout

    def bigtwo(self, command: str) -> float:
        return self.run("-m", "bigtwo_cli", *command.split())[0]

    def trained(self, seconds: float, seed: int) -> Path:
        self.bigtwo(f"train --rules {RULES} --minutes {seconds / 60} --seed {seed} --final-deals 0 --out {seed}")
        return self.folder / str(seed)


def race(title: str, versions: list[Version], measure: Callable[[Version], float], rounds: int) -> None:
    before, now = map(median, zip(*([measure(version) for version in versions] for _ in range(rounds)), strict=True))
    print(f"{title:<52}{before:8.2f}{now:8.2f}{before / now:7.2f}×", flush=True)


def start_up(versions: list[Version]) -> None:
    train, play = "train --steps 1 --final-deals 0", "eval ppo --against smart --deals 2"
    race(f"{train}, cold, s", versions, lambda version: version.bigtwo(train), 1)
    race(f"{train}, warm, s", versions, lambda version: version.bigtwo(train), 3)
    race(f"{play}, warm, s", versions, lambda version: version.bigtwo(play), 3)


def play(versions: list[Version]) -> None:
    rounds = [
        [version.run("-c", PLAY, version.champion, OMP_NUM_THREADS="1")[1].split() for version in versions]
        for _ in range(3)
    ]
    for title, (before, now) in zip(
        ("ppo-v1, µs per decision", "champion-v1, ms per move"),
        np.median(np.array(rounds, float), axis=0).T,
        strict=True,
    ):
        print(f"{title:<52}{before:8.2f}{now:8.2f}{before / now:7.2f}×", flush=True)


def strength(release: Version, ours: Version, deals: int) -> None:
    results = []
    for seed in SEEDS:
        old, new = release.trained(60, seed), ours.trained(20, seed)
        results.append(result := evaluate(new, old, RULES, deals, EVALUATION_SEED))
        steps = [json.loads((run / "metrics.jsonl").read_bytes().splitlines()[-1])["steps"] for run in (new, old)]
        print(
            f"seed {seed}: {steps[0]:,} decisions against {steps[1]:,}: {interval(result.mean, result.ci95)}",
            flush=True,
        )
    scores = np.stack([result.scores.mean(axis=1) for result in results])
    print(f"20 s against 60 s of {release.name}: {interval(scores.mean(), crossed_half_width(scores))} points per game")


def main(
    commit: str = "cf7d5a9", parts: tuple[Part, ...] = ("start-up", "play", "strength"), deals: int = 10_000
) -> None:
    """`commit` is the first release unless given."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        archive = subprocess.run(["git", "archive", commit], cwd=ROOT, check=True, capture_output=True).stdout
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder / "source", filter="data")
        has_v1 = b"champion-v1" in archive
        release = Version(commit, folder / "source", folder / "release", "champion-v1" if has_v1 else "champion")
        ours = Version("now", ROOT, folder / "now", "champion-v1")
        print(f"{'':<52}{commit:>8}{'now':>8}")
        if "start-up" in parts:
            start_up([release, ours])
        if "play" in parts:
            play([release, ours])
        if "strength" in parts:
            strength(release, ours, deals)


if __name__ == "__main__":
    tyro.cli(main)
