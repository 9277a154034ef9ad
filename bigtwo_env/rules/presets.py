"""The named rule sets, each as what differs from the defaults."""

from typing import Any

_TAIWAN = {
    "suits": "CDHS",
    "triples": False,
    "same_kind": True,
    "bombs": True,
    "dragon": True,
    "straights": "23456-high",
    "flushes": "top-card",
}

PRESETS: dict[str, dict[str, Any]] = {
    "standard": {},
    "hong-kong": {"straights": "a2345-high", "flushes": "top-card", "pass_locks": False, "scoring": "hong-kong"},
    "taiwan": _TAIWAN,
    "taiwan-online": {
        **_TAIWAN,
        "five_card_plays": ["straight", "full_house", "quads", "straight_flush"],
        "dragon": False,
        "last_card": "highest",
        "scoring": "taiwan",
    },
    "pagat": {"straights": "a2345-low", "pass_locks": False, "scoring": "pagat"},
    "philippines": {"suits": "CSHD", "straights": "23456-low", "pass_locks": False},
    "charlesworth": {
        "opening": "single",
        "four_card_plays": True,
        "five_card_plays": ["straight", "flush", "full_house", "straight_flush"],
        "flushes": "top-card",
        "pass_locks": False,
    },
    "patwa": {"straights": "no-twos", "straight_flushes": "suit", "pass_locks": False},
}

BASES = {
    "standard": "the main text of the Chinese Wikipedia article",
    "hong-kong": "common Hong Kong play, with high A2345 and rising penalties",
    "taiwan": "the Taiwanese game: same kind only, bombs and the dragon",
    "taiwan-online": "Taiwan's online games: no flushes, the last-card duty and doubled penalties",
    "pagat": "the basic game at pagat.com",
    "philippines": "Pusoy Dos, with diamonds high",
    "charlesworth": "the game of Charlesworth 2018, arXiv:1808.10442",
    "patwa": "the public code that seems to lie behind arXiv:2605.28863",
}
