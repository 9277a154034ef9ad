"""How an agent's failure is told."""

import traceback
from typing import TYPE_CHECKING

from bigtwo_env import BigTwoError, IllegalPlay

if TYPE_CHECKING:
    from bigtwo_agents.results import Result


class AgentError(BigTwoError):
    """An agent crashed, hung or played illegally. In an evaluation, `result` holds the deals finished before."""

    result: "Result | None" = None


class IllegalChoice(AgentError, IllegalPlay):
    """An agent chose a play that it may not make."""


def printable(text: str, most: int = 300) -> str:
    """Outside text, cut short and without the characters that would steer a terminal."""
    shown = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text[:most])
    return shown + "..." * (len(text) > most)


def crash(error: BaseException) -> str:
    """An exception from a user's code, with the line that raised it."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__)[1:] if "importlib" not in frame.filename]
    place = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {printable(str(error))}{place}"
