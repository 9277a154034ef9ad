"""Mixes of rules to train on, and the random house rules that a mix may hold."""

from collections.abc import Sequence
from typing import Any, Final, Literal

import numpy as np

from bigtwo_env import Rules
from bigtwo_env.engine.tables import FIVE_CARD_KINDS, LAST_CARDS, OPENINGS, SCORINGS
from bigtwo_env.notation.spelling import RANKS, SUITS
from bigtwo_env.rules.options import usual_hand_size
from bigtwo_env.rules.penalties import OWN_STEPS
from bigtwo_env.rules.presets import PRESETS
from bigtwo_env.rules.ranking import BOMBS
from bigtwo_env.rules.straights import ORDERS
from bigtwo_env.support.validation import find_name
from bigtwo_train.settings.spelling import as_list

RANDOM: Final = "random"
Mixed = Rules | Literal["random"]
_CHOICES: dict[str, Sequence[Any]] = {
    "opening": OPENINGS,
    "straights": list(ORDERS),
    "flushes": ("suit", "top-card", "all-ranks"),
    "straight_flushes": ("run", "suit"),
    "last_card": LAST_CARDS,
    "scoring": SCORINGS,
    "settlement": ("winner", "pairwise"),
    **dict.fromkeys(
        ("spare_card", "triples", "four_card_plays", "same_kind", "supreme_two", "bombs", "dragon", "pass_locks"),
        (False, True),
    ),
}
_DARING = (0.15, 0.4, 1.0)  # The share of a preset's options that are drawn anew: most houses change only a few.
_OWN_PENALTIES = 0.35
_RARE = 0.3  # How much less often the options change that few houses touch.


def read_mix(value: object) -> list[Mixed]:
    return [RANDOM if find_name(entry, [RANDOM]) else Rules.load(entry) for entry in as_list(value)]


def drawn_rules(mix: Sequence[Mixed], weights: Sequence[float], place: float, rng: np.random.Generator) -> Rules:
    """The entry that lies at `place`, from 0 up to 1, when each takes room in proportion to its weight."""
    ends = np.cumsum(weights or [1.0] * len(mix))
    entry = mix[ends.searchsorted(place * ends[-1], "right")]
    return entry if isinstance(entry, Rules) else random_rules(rng)


def random_rules(rng: np.random.Generator) -> Rules:
    """A preset with some of its options, or all, drawn at random, for two to four players."""
    options, daring = Rules.load(rng.choice(list(PRESETS))).options(), rng.choice(_DARING)
    players = int(rng.choice([2, 3, 4], p=[0.2, 0.2, 0.6]))
    options |= {"players": players, "hand_size": int(rng.choice([13, usual_hand_size(players)], p=[0.3, 0.7]))}
    options |= {
        name: values[int(rng.integers(len(values)))] for name, values in _CHOICES.items() if rng.random() < daring
    }
    options |= {name: value for name, value in _rare_options(players, rng).items() if rng.random() < _RARE * daring}
    options["bombs"] &= any(kind in BOMBS for kind in options["five_card_plays"])
    if options["scoring"] in OWN_STEPS and rng.random() < _OWN_PENALTIES:
        options["penalty_steps"] = _random_steps(options["hand_size"], rng)
    return Rules(**options)


def _random_steps(hand_size: int, rng: np.random.Generator) -> dict[int, int]:
    starts = np.unique(rng.integers(max(2, hand_size // 3), hand_size + 1, size=rng.integers(1, 4)))
    return dict(zip(starts.tolist(), (1 + rng.choice([1, 1, 1, 2], len(starts)).cumsum()).tolist(), strict=True))


def _rare_options(players: int, rng: np.random.Generator) -> dict[str, Any]:
    kinds = rng.permutation(FIVE_CARD_KINDS).tolist() if rng.random() < 0.5 else FIVE_CARD_KINDS
    return {
        "hand_size": int(rng.integers(3, 52 // players + 1)),
        "opening_card": str(rng.choice(list(RANKS)) + rng.choice(list(SUITS))),
        "five_card_plays": [kind for kind in kinds if rng.random() < 0.8],
        "straights": [(RANKS * 2)[low : low + 5] for low in rng.permutation(13)[: rng.integers(6, 14)]],
    }
