"""The rules as a row of features. Part of feature version 2. The standard rules are all zeros."""

from functools import lru_cache

import numpy as np

from bigtwo_agents.features.rows import as_matrix, floats
from bigtwo_env import Rules
from bigtwo_env.compiling.jit import Struct, kernel
from bigtwo_env.engine.scoring import penalty
from bigtwo_env.engine.tables import FIVE_CARD_KINDS, PASS
from bigtwo_env.rules.playbook import playbook

_PRICED = (7, 8, 9, 10, 11, 12, 13)  # Numbers of cards whose penalty is told.
RULES = floats(
    players=2, hand_size=1, undealt=1, opening=2, no_triples=1, four_card_plays=1, left_out=5, moved=5, same_kind=1,
    runs=5, flushes=2, supreme_two=1, bombs=1, dragon=1, free_passes=1, last_card=2, scoring=4, pairwise=1,
    steps=len(_PRICED),
)  # fmt: skip


@lru_cache(maxsize=256)
def rule_columns(rules: Rules) -> np.ndarray:
    return as_matrix(_described(rules))[0] - as_matrix(_described(Rules()))[0]


def _described(rules: Rules) -> np.ndarray:
    tables, row, kinds = playbook(rules).tables, np.zeros(1, RULES), rules.five_card_plays
    row["players"] = rules.players == 2, rules.players == 3
    row["hand_size"], row["undealt"] = rules.hand_size / 6, (52 - rules.players * rules.hand_size) / 13
    row["opening"] = rules.opening == "single", rules.opening == "free"
    row["no_triples"], row["free_passes"] = not rules.triples, not rules.pass_locks
    for option in ("four_card_plays", "same_kind", "supreme_two", "bombs", "dragon"):
        row[option] = getattr(rules, option)
    row["left_out"] = [kind not in kinds for kind in FIVE_CARD_KINDS]
    row["moved"] = [kinds.index(kind) / 2 if kind in kinds else place / 2 for place, kind in enumerate(FIVE_CARD_KINDS)]
    row["runs"] = _places_of_runs_with_a_two(tables["runs"][: tables["n_runs"]].tolist())
    row["flushes"] = rules.flushes != "suit", rules.straight_flushes == "suit"
    row["last_card"] = rules.last_card != "free", rules.last_card == "highest"
    row["scoring"] = [rules.scoring == scoring for scoring in ("mainland", "taiwan", "win", "places")]
    row["pairwise"] = rules.settlement == "pairwise"
    if rules.scoring not in ("win", "places"):
        row["steps"] = [np.log2(max(price_of(tables, plain_hand(cards)), 1) / cards) for cards in _PRICED]
    return row


def _places_of_runs_with_a_two(runs: list[int]) -> list[float]:
    """From JQKA2 to 23456: 0 if it is no straight, and otherwise from 0.5 for the lowest to 1.5 for the highest."""
    with_two = [sum(1 << (4 * ((start + step) % 13)) for step in range(5)) for start in range(8, 13)]
    return [0.5 + runs.index(run) / len(runs) if run in runs else 0 for run in with_two]


def plain_hand(cards: int) -> int:
    """So many cards, with none that any scoring charges extra for."""
    return sum(1 << (4 * (place // 2) + 2 * (place % 2) + (place // 2) % 2) for place in range(cards))


@kernel
def price_of(tables: Struct, hand: int) -> int:
    return penalty(tables, hand, PASS)
