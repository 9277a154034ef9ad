"""Plays the network that Henry Charlesworth published with arXiv:1808.10442, as a bot.

    bigtwo eval ppo --rules charlesworth --against "cmd:python benchmarks/yardstick.py modelParameters136500"

The file is `modelParameters136500` at commit eea4b04 of henrycharlesworth/big2_PPOalgorithm on GitHub. It states no
licence, so you must download your own copy. The bot makes the network's likeliest legal play. The original program
draws its plays at random, which is weaker. Use it only to measure: a score against it counts because no agent
has trained on it.
"""

import hashlib
import io
import json
import os
import sys
from collections import Counter
from functools import lru_cache
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

os.environ.setdefault("OMP_NUM_THREADS", "1")  # The arena starts a process for each core.

import joblib
import numpy as np

SHA256 = "fa839bf26dfd797685ff4efe293f95b3b5477fff077dfce0ec777ff9a37b56ec"
RANKS, SUITS, SEATS, HAND = "3456789TJQKA2", "DCHS", 4, 13
QUEEN, ACE = RANKS.index("Q"), RANKS.index("A")
KINDS = ("lead", "single", "pair", "triple", "two_pair", "four", "straight", "flush", "full_house")
HABITS = ("pair", "triple", "four_cards", "straight", "flush", "full_house")


def flags(**parts: Any) -> np.dtype:
    return np.dtype(
        [(name, np.bool_, size) if isinstance(size, int) else (name, *size) for name, size in parts.items()]
    )


# The network's 412 inputs, in order.
HELD = flags(rank=13, suit=4, others_of_rank=3, in_straight=1, in_flush=1)
OPPONENT = flags(count=13, aces_and_twos=8, habits=len(HABITS))
INPUTS = flags(hand=(HELD, HAND), opponents=(OPPONENT, 3), queens_up=16, rank=13, suit=4, kind=len(KINDS), passes=3)


class Card(NamedTuple):
    rank: int
    suit: int


Cards = tuple[Card, ...]


@lru_cache(maxsize=50_000)
def cards_of(text: str) -> Cards:
    names = [] if text == "pass" else text.split()
    return tuple(sorted(Card(RANKS.index(rank), SUITS.index(suit)) for rank, suit in names))


def kinds_of(play: Cards) -> tuple[str, ...]:
    """As the network learnt them: a straight counts as a full house too, and so do four of a kind and a fifth card."""
    ranks, is_suited = {card.rank for card in play}, len({card.suit for card in play}) == 1
    if len(play) < 5:
        return ("two_pair",) if len(ranks) == 2 else (("single", "pair", "triple", "four")[len(play) - 1],)
    if is_suited:
        return ("straight", "flush") if max(ranks) - min(ranks) == 4 else ("flush",)
    return ("full_house",) if len(ranks) == 2 else ("straight", "full_house")


@lru_cache(maxsize=50_000)
def hand_inputs(hand: Cards) -> np.ndarray:
    inputs, ranks, suits = np.zeros(HAND, HELD), Counter(c.rank for c in hand), Counter(c.suit for c in hand)
    straights = [run for run in (range(low, low + 5) for low in ranks) if ranks.keys() >= set(run)]
    for place, card in enumerate(hand):
        inputs["rank"][place, card.rank] = inputs["suit"][place, card.suit] = True
        inputs["others_of_rank"][place, : ranks[card.rank] - 1] = True
        inputs["in_straight"][place] = any(card.rank in run for run in straights)
        inputs["in_flush"][place] = suits[card.suit] >= 5
    return inputs


@lru_cache(maxsize=50_000)
def traces_of(text: str) -> tuple[int, int]:
    """As bits: a play's cards, and the habits that it shows."""
    if not (play := cards_of(text)):
        return 0, 0
    habits = ("four_cards",) if len(play) == 4 else kinds_of(play)
    return sum(1 << (4 * rank + suit) for rank, suit in play), sum(1 << HABITS.index(h) for h in habits if h in HABITS)


def bits(number: int, count: int) -> np.ndarray:
    return (number >> np.arange(count)) & 1


def inputs_of(request: dict[str, Any]) -> np.ndarray:
    inputs, played, habits = np.zeros(1, INPUTS), [0] * SEATS, [0] * SEATS
    inputs["hand"][0] = hand_inputs(cards_of(request["hand"]))
    for seat, text in request["history"]:
        cards, shown = traces_of(text)
        played[seat], habits[seat] = played[seat] | cards, habits[seat] | shown
    for steps, opponent in enumerate(inputs["opponents"][0], 1):
        seat = (request["seat"] + steps) % SEATS
        opponent["count"][request["counts"][seat] - 1] = True
        opponent["aces_and_twos"], opponent["habits"] = (
            bits(played[seat] >> (4 * ACE), 8),
            bits(habits[seat], len(HABITS)),
        )
    inputs["queens_up"][0] = bits(sum(played) >> (4 * QUEEN), 16)
    add_table(inputs[0], request)
    return inputs.view(np.bool_)


def add_table(inputs: np.void, request: dict[str, Any]) -> None:
    if request["to_beat"] is None:
        inputs["kind"][KINDS.index("lead")] = True
        return
    play = cards_of(request["to_beat"])
    kinds, plays = kinds_of(play), [text for _, text in reversed(request["history"])]
    inputs["kind"][[KINDS.index(kind) for kind in kinds]] = True
    inputs["passes"][min(plays.index(request["to_beat"]), 2)] = True
    if "full_house" in kinds:
        inputs["rank"][play[2].rank] = True
    else:
        inputs["rank"][play[-1].rank] = inputs["suit"][play[-1].suit] = True


def output_numbers() -> dict[tuple[int, ...], int]:
    """An output stands for some places in the sorted hand. Cards of one rank are at most 3 places apart."""
    sets_within = {1: [], 2: [(0, 1)], 3: [(0, 2)], 4: [(0, 1), (2, 3)], 5: [], 0: []}
    outputs = (
        places
        for size, ends in sets_within.items()
        for places in combinations(range(HAND), size)
        if all(places[last] - places[first] <= 3 for first, last in ends)
    )
    return {places: number for number, places in enumerate(outputs)}


class Yardstick:
    def __init__(self, layers: list[np.ndarray]) -> None:
        """`layers` has the weights and then the biases of each of three layers."""
        self._first, self._first_bias, self._second, self._second_bias, last, self._last_bias = layers
        self._last, self._outputs = np.ascontiguousarray(last.T), output_numbers()

    def choose(self, request: dict[str, Any]) -> str:
        check_table(request)
        if len(request["legal"]) == 1 or len(cards_of(request["legal"][-1])) == HAND:  # It has no output for a dragon.
            return request["legal"][-1]
        hidden = (self._first[inputs_of(request)].sum(axis=0) + self._first_bias).clip(min=0)
        hidden = (hidden @ self._second + self._second_bias).clip(min=0)
        place_of = {card: place for place, card in enumerate(cards_of(request["hand"]))}
        outputs = [self._outputs[tuple(place_of[card] for card in cards_of(play))] for play in request["legal"]]
        return request["legal"][(self._last[outputs] @ hidden + self._last_bias[outputs]).argmax()]


def check_table(request: dict[str, Any]) -> None:
    rules = request["rules"] if isinstance(request["rules"], dict) else {}
    if len(request["counts"]) != SEATS or max(request["counts"]) > HAND or rules.get("suits", SUITS) != SUITS:
        sys.exit(f"the yardstick plays only with {SEATS} players, {HAND} cards each and the suit order {SUITS}")


def read_layers(path: Path) -> list[np.ndarray]:
    """The file is a pickle, which could run any code. So only the very file that was published is opened."""
    try:
        data = path.read_bytes() if path.stat().st_size < 1 << 26 else b""
    except OSError as error:
        sys.exit(f"cannot read {path}: {error.strerror}")
    if hashlib.sha256(data).hexdigest() != SHA256:
        sys.exit(f"{path} is not the published modelParameters136500, whose SHA-256 is {SHA256}")
    return joblib.load(io.BytesIO(data))[:6]  # The rest is its critic.


def main(arguments: list[str]) -> None:
    if len(arguments) != 1 or arguments[0] in ("-h", "--help"):
        print(f"usage: python benchmarks/yardstick.py WEIGHTS\n\n{__doc__}")
        sys.exit(0 if arguments[:1] in (["-h"], ["--help"]) else 2)
    yardstick = Yardstick(read_layers(Path(arguments[0]).expanduser()))
    for request in map(json.loads, filter(str.strip, sys.stdin)):
        print(json.dumps({"id": request["id"], "play": yardstick.choose(request)}), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
