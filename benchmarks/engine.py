"""The engine beside OpenSpiel's Dou Dizhu, a neighbour of our game, in one run. Needs the `peers` extra."""

import random
import time
import tracemalloc

import numpy as np
import pyspiel

from bigtwo_cli.timing import Work, pick, random_play, turns_a_second
from bigtwo_env import Batch
from bigtwo_env.rules.presets import PRESETS
from bigtwo_env.support.threads import side_by_side


def dou_dizhu(observe: bool, count_cards: bool = False) -> Work:
    """Dealing takes time, as on our side. With `count_cards`, each card dealt also counts as a turn."""
    game, rng = pyspiel.load_game("dou_dizhu"), random.Random(0)

    def one_deal() -> int:
        state = game.new_initial_state()
        while state.is_chance_node():
            state.apply_action(rng.choice(state.legal_actions()))
        dealing = state.move_number()
        while not state.is_terminal():
            if observe:
                state.observation_tensor()
            state.apply_action(rng.choice(state.legal_actions()))
        return state.move_number() - (0 if count_cards else dealing)

    return one_deal


def separate_halves(size: int) -> Work:
    """Two threads that share nothing and seldom meet: the most that this machine gives."""
    halves = [random_play(size=size // 2) for _ in range(2)]
    return lambda: sum(side_by_side(lambda half: sum(half() for _ in range(20)), halves))


def compare(title: str, works: dict[str, Work]) -> None:
    print(f"\n{title}")
    speeds = turns_a_second(works)
    for name, speed in speeds.items():
        print(f"  {name:<42}{speed:>12,.0f} turns a second {speed / next(iter(speeds.values())):>7.2f} ×")


def profile(size: int, threads: int) -> None:
    batch, rng, spent = Batch(size=size, seed=0, threads=threads), np.random.default_rng(0), []
    for _ in range(600):
        start = time.perf_counter()
        actions, offsets = batch.legal()
        listed = time.perf_counter()
        chosen = pick(actions, offsets, rng)
        picked = time.perf_counter()
        batch.step(chosen)
        spent.append(np.diff([start, listed, picked, time.perf_counter()]))
    legal, choice, step = np.median(spent[100:], axis=0) * 1e9 / size
    print(f"  {size:>7,} deals, threads={threads}: legal {legal:.0f}, choice {choice:.0f}, step {step:.0f}")


def bytes_a_deal(size: int) -> float:
    tracemalloc.start()
    random_play(size=size)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / size


def main() -> None:
    for observe in (False, True):
        works = {
            "OpenSpiel": dou_dizhu(observe),
            "OpenSpiel, each card dealt as a turn": dou_dizhu(observe, count_cards=True),
            "bigtwo, 1,024 deals": random_play(observe=observe),
        }
        compare("With observations" if observe else "Legal plays and steps", works)
    threads = {f"threads={n}": random_play(size=16_384, threads=n) for n in (1, 2)}
    compare("16,384 deals", threads | {"two batches, a thread each": separate_halves(16_384)})
    print("\nNanoseconds a turn")
    for size, n in ((1024, 1), (16_384, 1), (16_384, 2)):
        profile(size, n)
    sizes = (1024, 16_384, 262_144)
    print("\nPeak memory\n" + "\n".join(f"  {size:>7,} deals: {bytes_a_deal(size):,.0f} bytes each" for size in sizes))
    compare("Deals", {f"{size:,}": random_play(size=size) for size in sizes})
    compare("Presets", {name: random_play(name) for name in PRESETS})


if __name__ == "__main__":
    main()
