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
