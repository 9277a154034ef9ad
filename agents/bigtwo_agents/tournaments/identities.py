"""Whether an entrant is still the one that played a stored match."""

import ast
import hashlib
import json
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bigtwo_agents.arena.contest import Contest
from bigtwo_agents.arena.origins import FEWEST_POSITIONS, POSITIONS, fixed_positions
from bigtwo_agents.arena.sealing import starter
from bigtwo_agents.external.imports import parsed
from bigtwo_agents.external.programs import Terms
from bigtwo_agents.external.reaper import Reaper
from bigtwo_agents.spec_text import is_outsider
from bigtwo_env import BigTwoError

_PATIENCE = 30  # Seconds, after which a slow entrant is asked no more.
_STANDARD_ERRORS = 3  # Chance alone exceeds this about once in 1,000 times.


class Identity(NamedTuple):
    spec: str
    code: str  # A digest of its binary files, and of its Python files without their comments.
    text: str  # A digest of its other files, in which we cannot tell a comment from a change.
    choices: list[int]  # In the fixed positions. Each group of them is asked about twice.
    failed: bool  # Whether a fault cut the choices short.

    def is_still(self, earlier: "Identity") -> bool:
        """A change of code counts by itself, since it may touch only rare positions."""
        if (self.spec, self.code, self.failed) != (earlier.spec, earlier.code, earlier.failed):
            return False
        asked = min(len(self.choices), len(earlier.choices))
        now, then = self.choices[:asked], earlier.choices[:asked]
        if now == then and asked == 2 * POSITIONS:
            return True
        return self.text == earlier.text and _differ_by_chance(now, then)


def identity_of(origin: dict[str, Any], contest: Contest) -> Identity:
    """Our own agents and plain policies are not asked, since their spec and their files say all. Nor is a model."""
    if "model" in origin:
        return Identity(json.dumps(origin["model"], sort_keys=True), "", "", [], False)
    code, text = hashlib.sha256(), hashlib.sha256()
    for name, checksum in origin["sha256"].items():
        if source := _without_comments(Path(name)):
            code.update(source.encode(errors="backslashreplace"))
        else:
            (code if _is_binary(Path(name)) else text).update(checksum.encode())
    choices, failed = _choices(origin["spec"], contest) if is_outsider(origin["spec"]) else ([], False)
    return Identity(origin["spec"], code.hexdigest(), text.hexdigest(), choices, failed)


def _without_comments(file: Path) -> str:
    """Python code, also without its docstrings. Empty for any other file."""
    module = ast.Module(parsed(file), [])
    for node in ast.walk(module):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node) is not None:
            del node.body[0]
    with suppress(RecursionError):
        return ast.unparse(module)
    return ""


def _is_binary(file: Path) -> bool:
    with suppress(OSError), file.open("rb") as opened:
        return b"\0" in opened.read(1 << 13)
    return True


def _choices(spec: str, contest: Contest) -> tuple[list[int], bool]:
    """From a new process that plays no match, so that its state neither shapes the answers nor is changed by them."""
    views, choices = fixed_positions(contest.rules), list[int]()
    with closing(Reaper()) as reaper, suppress(BigTwoError):
        program = starter(spec, spec, contest.rules)(Terms("it", contest.limits, reaper))
        with closing(program):
            deadline = time.monotonic() + _PATIENCE
            for first in range(0, POSITIONS, FEWEST_POSITIONS):
                twice = views.take(np.tile(np.arange(first, first + FEWEST_POSITIONS), 2))
                twice.games = len(choices) + np.arange(len(twice))
                for action in program.answers(twice):
                    choices.append(action)
                if time.monotonic() > deadline:
                    break
        return choices, False
    return choices, True


def _differ_by_chance(now: list[int], then: list[int]) -> bool:
    """Whether the two disagree with each other no more than each does with itself, when it is asked again."""
    groups = len(now) // (2 * FEWEST_POSITIONS)
    asked = np.array([now, then])[:, : groups * 2 * FEWEST_POSITIONS].reshape(2, groups, 2, FEWEST_POSITIONS)
    new, old = asked.swapaxes(1, 2)
    within = np.mean([new[0] != new[1], old[0] != old[1]], axis=0)
    between = np.mean([one != other for one in new for other in old], axis=0)
    if not within.any():
        return not between.any()
    excess = between - within
    return bool(excess.sum() <= _STANDARD_ERRORS * np.sqrt((excess**2).sum()))
