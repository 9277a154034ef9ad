"""How long a user waits: for help, for a first deal, for a new rule set, and for the one-time compilation."""

import os
import statistics
import subprocess
import sys
import tempfile
import time

FIRST_DEAL = """
from bigtwo_env import Game
game = Game("standard", seed=1)
while not game.over:
    game.play(game.legal_plays()[-1])
game.scores
"""
FIRST_TRAINING = (
    "from bigtwo_train import Config, train; train(Config(steps=1, final_deals=0, out={!r}), progress=False)"
)


def seconds(*args: str, **variables: str) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, *args], check=True, capture_output=True, env=os.environ | variables)
    return time.perf_counter() - start


def slowest_new_rule_set() -> float:
    from bigtwo_env import Game
    from bigtwo_env.rules.presets import PRESETS

    Game({"players": 2}).legal_plays()
    times = []
    for name in PRESETS:
        start = time.perf_counter()
        Game(name).legal_plays()
        times.append(time.perf_counter() - start)
    return max(times)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        cache = {"NUMBA_CACHE_DIR": f"{folder}/cache"}
        figures = {
            "bigtwo --help": statistics.median(seconds("-m", "bigtwo_cli", "--help") for _ in range(5)),
            "a first deal, compiling": seconds("-c", FIRST_DEAL, **cache),
            "a first deal, warm cache": statistics.median(seconds("-c", FIRST_DEAL, **cache) for _ in range(5)),
            "a first update, compiling the rest": seconds("-c", FIRST_TRAINING.format(f"{folder}/cold"), **cache),
            "a first update, warm cache": seconds("-c", FIRST_TRAINING.format(f"{folder}/warm"), **cache),
            "a new rule set, the slowest preset": slowest_new_rule_set(),
        }
    print("\n".join(f"{name:<38}{figure:>7.2f} s" for name, figure in figures.items()))


if __name__ == "__main__":
    main()
