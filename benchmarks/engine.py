"""The engine beside OpenSpiel's Dou Dizhu, a neighbour of our game, in one run. Needs the `peers` extra."""

import random
import tracemalloc

import pyspiel

from bigtwo_cli.timing import Work, random_play, turns_a_second
from bigtwo_env.presets import PRESETS


def dou_dizhu(observe: bool) -> Work:
    """Counts the players' turns. Dealing takes time and counts for nothing, as on our side."""
    game, rng = pyspiel.load_game("dou_dizhu"), random.Random(0)

    def one_deal() -> int:
        state, turns = game.new_initial_state(), 0
        while not state.is_terminal():
            if not state.is_chance_node():
                turns += 1
                if observe:
                    state.observation_tensor()
            state.apply_action(rng.choice(state.legal_actions()))
        return turns

    return one_deal


def dou_dizhu_with_chance(observe: bool) -> Work:
    """Counts each card dealt as a turn too, which flatters the peer."""
    game, rng = pyspiel.load_game("dou_dizhu"), random.Random(0)

    def one_deal() -> int:
        state = game.new_initial_state()
        while not state.is_terminal():
            if observe and not state.is_chance_node():
                state.observation_tensor()
            state.apply_action(rng.choice(state.legal_actions()))
        return state.move_number()

    return one_deal


def compare(title: str, works: dict[str, Work]) -> None:
    print(f"\n{title}")
    speeds = turns_a_second(works)
    for name, speed in speeds.items():
        print(f"  {name:<42}{speed:>12,.0f} turns a second {speed / next(iter(speeds.values())):>7.2f} ×")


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
            "OpenSpiel, each card dealt as a turn": dou_dizhu_with_chance(observe),
            "bigtwo, 1,024 deals": random_play(observe=observe),
        }
        compare("With observations" if observe else "Legal plays and steps", works)
    compare("Threads, 16,384 deals", {f"{n}": random_play(size=16_384, threads=n) for n in (1, 2)})
    sizes = (1024, 16_384, 262_144)
    print("\nPeak memory\n" + "\n".join(f"  {size:>7,} deals: {bytes_a_deal(size):,.0f} bytes each" for size in sizes))
    compare("Deals", {f"{size:,}": random_play(size=size) for size in sizes})
    compare("Presets", {name: random_play(name) for name in PRESETS})


if __name__ == "__main__":
    main()
