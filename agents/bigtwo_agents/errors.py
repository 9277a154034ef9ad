"""How an agent's failure is told."""

import json
import traceback
from pathlib import Path
from typing import Any

from bigtwo_agents.statistics.results import Result
from bigtwo_env import BigTwoError, IllegalPlay, View
from bigtwo_env.errors import printable


class AgentError(BigTwoError):
    """A `BigTwoError`: an agent crashed, timed out or played illegally."""

    result: Result | None = None  # In an evaluation: the result of the deals that were finished before.


class IllegalChoice(AgentError, IllegalPlay):
    """An agent chose a play that it may not make."""


def crash(error: BaseException) -> str:
    """An exception from a user's code, with the line that raised it."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__)[1:] if not _is_importer(frame.filename)]
    place = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {printable(str(error))}{place}"


def _is_importer(file: str) -> bool:
    return "importlib" in file or Path(file).parts[-2:] in (("bigtwo_agents", "loading.py"), ("external", "imports.py"))


def position_fields(view: View) -> dict[str, Any]:
    """What a seat knows, under the keys of the bot protocol."""
    return {
        "seat": view.seat,
        "hand": " ".join(view.hand),
        "shown": view.shown,
        **({} if view.leader is None else {"leader": view.leader}),
        "counts": view.counts,
        "history": [[seat, str(play)] for seat, play in view.history],
        "to_beat": view.to_beat and str(view.to_beat),
        "legal": list(map(str, view.legal)),
    }


def position_text(view: View) -> str:
    """What an agent was asked, for a message."""
    return json.dumps({"rules": str(view.rules)} | position_fields(view))


def illegal_choice(name: str, reason: object, view: View) -> IllegalChoice:
    return IllegalChoice(f"{name} played illegally: {reason}\nposition: {position_text(view)}")
