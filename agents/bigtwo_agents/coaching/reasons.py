"""Puts reasons into words, in each language of reasons.toml."""

import tomllib
from importlib.resources import files

_WORDS = tomllib.loads(files(__package__).joinpath("reasons.toml").read_text("utf-8"))
_WORDS["zh-HK"] = _WORDS["zh-Hant"] | _WORDS["zh-HK"]


class Reason(str):
    """A reason for or against a play, as English text."""

    words: dict[str, str]  # Its text in "en", "zh-Hans", "zh-Hant" and "zh-HK".


Contrast = tuple[Reason, Reason]  # One difference between two plays, as said of the worse and of the better.


def reason(name: str, side: int = 0, **values: object) -> Reason:
    words = {}
    for language, table in _WORDS.items():
        text = table[name] if isinstance(table[name], str) else table[name][side]
        terms = {
            key: table[key].get(str(values[key]), values[key]) for key in values.keys() & {"count", "rank", "kind"}
        }
        words[language] = text.format_map(values | terms)
    told = Reason(words["en"])
    told.words = words
    return told


def contrast(name: str, **values: object) -> Contrast:
    """A value that is a tuple has a figure for each play."""
    worse, better = (
        reason(name, side, **{key: one[side] if isinstance(one, tuple) else one for key, one in values.items()})
        for side in (0, 1)
    )
    return worse, better
