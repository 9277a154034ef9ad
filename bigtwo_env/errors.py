"""The errors that a user's input can cause."""

import reprlib


class BigTwoError(ValueError):
    """A `ValueError` for a refused call. The message names the cause, and the call has changed nothing."""

    def __str__(self) -> str:
        """Messages hold users' text, which must never steer a terminal."""
        return printable_lines(super().__str__())


class RulesError(BigTwoError):
    """A `BigTwoError`: a rule set is unknown or impossible."""


class NotationError(BigTwoError):
    """A `BigTwoError`: text cannot be read as cards."""


class IllegalPlay(BigTwoError):
    """A `BigTwoError`: the seat to move may not make this play."""

    # For a message in another language: a name for the reason, and the card that the rule asks for.
    cause = "illegal"
    card = ""


_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 80


def quoted(value: object) -> str:
    """A user's value, cut short enough for a message."""
    try:
        return _brief.repr(value)
    except ValueError:  # Python refuses to print huge integers.
        return "a huge number"


def printable(text: str, most: int = 300) -> str:
    """Outside text, cut short and without the characters that would steer a terminal."""
    shown = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text[:most])
    return shown + "..." * (len(text) > most)


def printable_lines(text: str) -> str:
    """As `printable`, but whole, and with its line ends."""
    return "\n".join(printable(line, len(line)) for line in text.split("\n"))
