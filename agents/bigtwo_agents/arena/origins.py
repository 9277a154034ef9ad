"""Where an agent came from, and how it plays: what tells whether it is still the one that made a result."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

import numpy as np

from bigtwo_agents.agent import ask
from bigtwo_agents.aliases import frozen_spec
from bigtwo_agents.external.imports import files_of, if_file, with_imports
from bigtwo_agents.language.model import LanguageModel, digest
from bigtwo_agents.loading import Spec, load, loaded, names_a_path
from bigtwo_agents.neural.stored import POLICY_FILE
from bigtwo_agents.spec_text import PROGRAMS, command_words, split_folder, split_head, split_options, split_target
from bigtwo_env import Batch, BigTwoError, Rules, Views
from bigtwo_env.rules import RulesLike

_OWN_OUTPUT = ("", ".log", ".txt", ".out", ".err", ".jsonl", ".csv")  # A bot's later arguments may be files it writes.
POSITIONS, FEWEST_POSITIONS = 256, 32
_SEED = 7_302_114_958_620_417  # Of the positions' deals, which no contest plays.


def origin_of(name: str, spec: Spec) -> dict[str, Any]:
    """Its spec, and a checksum of each file behind it. No code is run. An object made in Python has no spec."""
    if not isinstance(spec, str | os.PathLike):
        return {"name": name, "spec": None, "sha256": {}}
    text, checksums = str(spec) if names_a_path(spec) else frozen_spec(str(spec)), {}
    for file in with_imports(list(_named_files(spec))):
        with suppress(OSError), file.open("rb") as opened:
            checksums[file.as_posix()] = hashlib.file_digest(opened, "sha256").hexdigest()
    return {"name": name, "spec": text, "sha256": checksums}


def behaviour_of(agent: Spec, rules: RulesLike) -> str:
    """A digest of its choices in fixed positions: 256, or fewer for a slow agent with a small `batch_size`.

    Give a spec where there is one. A new copy is then asked, so one that keeps state starts afresh, and the copy that
    plays is not disturbed. One that draws unseeded random numbers gets a new digest each time, and counts as changed.
    """
    rules = Rules.load(rules)
    with loaded([agent], rules, 0) as (asked,):
        if isinstance(asked, LanguageModel):  # Its answers would cost money, and differ each time.
            return digest(asked.identity)
        views, size = fixed_positions(rules)[: max(FEWEST_POSITIONS, asked.batch_size)], asked.batch_size
        actions = [ask(asked, views[start : start + size]).tolist() for start in range(0, len(views), size)]
    return hashlib.sha256(repr([action for part in actions for action in part]).encode()).hexdigest()


def fixed_positions(rules: Rules) -> Views:
    """Choices from all stages of games among `smart` players, each from another deal."""
    batch, smart, rows = Batch(rules, POSITIONS, seed=_SEED, skip_forced=True), load("smart"), np.arange(POSITIONS)
    for turn in range(FEWEST_POSITIONS - 1):
        moving = rows[rows % FEWEST_POSITIONS > turn]
        batch.step(smart.act(batch.views(moving, moving)), moving)
    return batch.views(rows, rows)


def _named_files(spec: str | os.PathLike[str]) -> Iterator[Path]:
    text = str(spec)
    head, rest = split_head(text)
    if isinstance(spec, str) and head in PROGRAMS and rest:
        yield from _files_of_program(head, rest)
        return
    if names_a_path(spec):
        path, rest = split_options(text)
        yield from _policy_at(path)
    for option, value in re.findall(r"(?i)\b(policy|code)\s*=\s*(.*?)\s*(?=,\s*[\w-]+\s*=|$)", rest):
        yield from _policy_at(value) if option.lower() == "policy" else _source_of(value)


def _files_of_program(head: str, program: str) -> Iterator[Path]:
    with suppress(BigTwoError):
        folder, rest = split_folder(program)
        if head == "py":
            yield from _source_of(split_target(rest)[0], folder or Path())
            return
        for place, word in enumerate(command_words(rest)):
            if not place or Path(word).suffix.lower() not in _OWN_OUTPUT:
                yield from if_file(word, folder or Path())


def _policy_at(path: str) -> list[Path]:
    return if_file(path) or if_file(f"{path}/{POLICY_FILE}")


def _source_of(source: str, folder: Path = Path()) -> list[Path]:
    """Of a file's name or a module's. A module is sought in the folder first."""
    if own := files_of(source, folder):
        return own
    found = PathFinder.find_spec(source) if source.isidentifier() else None
    return if_file(found.origin) if found and found.origin else []
