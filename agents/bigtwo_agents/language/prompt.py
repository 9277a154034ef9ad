"""What a model is told. Version 1 is frozen, with the rules' and the position's wording: a change needs a version 2."""

import re
from pathlib import Path

from bigtwo_env import BigTwoError, View
from bigtwo_env.files import check_decoded, located, open_text
from bigtwo_env.rules.explain import explain

NEWEST = "v1"
_LONGEST = 100_000
_FORM = 'End your reply with a line such as "Play: 3D 3C" or "Play: pass".'
CORRECTION = "That reply gave no legal play: {reason}. Try once more. " + _FORM
_TASK = "You are playing one deal of the card game Big Two. Your aim is the highest score."
_VERSIONS = {"v1": "\n\n".join([_TASK, "{rules}", "{position}", f"Choose your play. {_FORM}"])}
_BASICS = """\
A card is written as its rank and then its suit: T is ten, and D, C, H and S are diamonds, clubs, hearts and spades.
Seats take turns in the order of their numbers, and seat 0 follows the last. Only the plays named below exist.
A pair or a triple has one rank. A straight is one of the runs, a flush is five cards of one suit, and a full house is \
a triple and a pair."""


class Prompt:
    """`source` is a version, or a file with the placeholders {rules} and {position}."""

    def __init__(self, source: str = NEWEST, legal: bool = True) -> None:
        self.template, self.legal = _VERSIONS.get(source) or _read_template(source), legal
        self.version = source if source in _VERSIONS else None

    def text(self, view: View) -> str:
        rules = [f"{heading}:\n- " + "\n- ".join(lines) for heading, lines in explain(view.rules).items()]
        parts = {"{rules}": "\n\n".join([_BASICS, *rules]), "{position}": view.text(self.legal)}
        return re.sub(r"\{\w+\}", lambda found: parts.get(found[0], found[0]), self.template)


def _read_template(name: str) -> str:
    with open_text(path := Path(name).expanduser()) as file:
        text = file.read(_LONGEST + 1)
    with located(path):
        check_decoded(text)
        if "{position}" not in text or len(text) > _LONGEST:
            raise BigTwoError(f"a prompt must hold the word {{position}}, and at most {_LONGEST:,} characters")
    return text
