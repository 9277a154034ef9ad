"""Every play of a rule set, in the order of its actions."""

from collections.abc import Iterator
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from bigtwo_env.engine.tables import KINDS
from bigtwo_env.notation import RANKS
from bigtwo_env.rules.options import RuleOptions
from bigtwo_env.rules.straights import runs_of

BOMBS = ("quads", "straight_flush")
_SUPREME = 1 << 40


class Plays(NamedTuple):
    """Plays of one kind, a row each."""

    cards: np.ndarray
    strength: np.ndarray
    deciding_card: np.ndarray


def kinds_in_order(rules: RuleOptions) -> list[str]:
    """The kinds allowed, the dragon aside: by size, then from low to high."""
    fives = sorted(rules.five_card_plays, key=lambda kind: rules.bombs and kind in BOMBS)
    return ["single", "pair", *["triple"] * rules.triples, *["two_pair", "four"] * rules.four_card_plays, *fives]


def ranked_plays(rules: RuleOptions) -> Iterator[tuple[int, Plays]]:
    """Each kind's number, with its plays by strength, then by their cards."""
    for kind in kinds_in_order(rules):
        cards, strength, deciding_card = _plays(rules, kind)
        cards = np.sort(cards, axis=1)
        if rules.supreme_two and kind in ("straight", "flush", "straight_flush"):
            strength = strength + _SUPREME * (cards[:, -1] == 51)
        order = np.lexsort([*cards.T[::-1], strength])
        yield KINDS.index(kind), Plays(cards[order], strength[order], deciding_card[order])


def _plays(rules: RuleOptions, kind: str) -> Plays:
    match kind:
        case "single" | "pair":
            return _by_top_card(_sets(1 if kind == "single" else 2))
        case "triple" | "four":
            return _by_first_rank(_sets(3 if kind == "triple" else 4))
        case "two_pair":
            cards = _two_sets(2, 2)
            return _by_top_card(cards[cards[:, 0] < cards[:, 2]])
        case "full_house":
            return _by_first_rank(_two_sets(3, 2))
        case "quads":
            return _by_first_rank(_two_sets(4, 1))
        case "flush":
            return _flushes(rules)
        case _:
            return _straights(rules, kind)


def _by_top_card(cards: np.ndarray) -> Plays:
    return Plays(cards, cards[:, -1], cards[:, -1])


def _by_first_rank(cards: np.ndarray) -> Plays:
    return Plays(cards, cards[:, 0] // 4, cards[:, 0])


def _sets(size: int) -> np.ndarray:
    return np.array(
        [[4 * rank + suit for suit in suits] for rank in range(13) for suits in combinations(range(4), size)]
    )


def _two_sets(main: int, rest: int) -> np.ndarray:
    first, second = _sets(main), _sets(rest)
    left, right = np.nonzero(first[:, :1] // 4 != second[:, 0] // 4)
    return np.hstack([first[left], second[right]])


def run_ranks(rules: RuleOptions) -> np.ndarray:
    """A row for each run, low to high, with its deciding rank last."""
    return np.array([[RANKS.index(rank) for rank in run] for run in runs_of(rules.straights)], np.int64).reshape(-1, 5)


def suited_run_kind(rules: RuleOptions) -> str | None:
    """What a run in one suit counts as."""
    if "straight_flush" in rules.five_card_plays:
        return "straight_flush"
    return next((kind for kind in reversed(rules.five_card_plays) if kind in ("straight", "flush")), None)


def _straights(rules: RuleOptions, kind: str) -> Plays:
    suits = np.array(list(product(range(4), repeat=5)))
    suited = (suits == suits[:, :1]).all(axis=1)
    suits = suits[np.where(suited, suited_run_kind(rules) == kind, kind == "straight")]
    runs = run_ranks(rules)
    cards = (4 * runs[:, None] + suits).reshape(-1, 5)
    place, suit = np.arange(len(runs)).repeat(len(suits)), cards[:, -1] % 4
    suit_first = kind == "straight_flush" and rules.straight_flushes == "suit"
    return Plays(cards, 13 * suit + place if suit_first else 4 * place + suit, cards[:, -1])


def _flushes(rules: RuleOptions) -> Plays:
    ranks = np.array(list(combinations(range(13), 5)))
    if suited_run_kind(rules) != "flush":
        ranks = ranks[~np.isin((1 << ranks).sum(axis=1), (1 << run_ranks(rules)).sum(axis=1))]
    cards = (4 * ranks[:, None] + np.arange(4)[:, None]).reshape(-1, 5)
    top, suit = cards[:, -1], cards[:, -1] % 4
    strengths = {"suit": 52 * suit + top, "top-card": top, "all-ranks": 4 * (1 << (cards // 4)).sum(axis=1) + suit}
    return Plays(cards, strengths[rules.flushes], top)
