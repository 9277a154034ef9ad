"""The rows of a sweep: each combination of the varied settings and code."""

import hashlib
import math
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from bigtwo_agents.external.imports import custom_parts
from bigtwo_agents.features.encoders import name_of
from bigtwo_env import BigTwoError, Rules
from bigtwo_env.errors import quoted
from bigtwo_env.rules.presets import PRESETS
from bigtwo_env.support.validation import find_name, match_keys, match_name
from bigtwo_train.own_code.parts import Code
from bigtwo_train.settings.config import Config
from bigtwo_train.settings.resolve import Resolved, check_requests, resolve
from bigtwo_train.settings.spelling import as_list

MOST_RUNS = 10_000
CODE = "code"
_SHARED = ("seed", "out", "against", "final_deals")  # The sweep sets these, so that its runs can be compared.
_FILES = ("rules", "mix", "start_from", "opponents", "records")  # Rows name these as they were typed.
Source = str | Mapping[str, Any]  # A file or module that defines custom parts, or the parts by name.


@dataclass
class Trial:
    settings: dict[str, Any]  # Those that are varied, as its rows show them.
    folder: str
    resolved: Resolved
    sources: tuple[Source, ...]
    code: Code

    def run(self, seed: int) -> str:
        return f"{self.folder}/seed-{seed}"


def trials_of(config: Config, vary: Mapping[str, Sequence[Any]], seeds: int, shared: Source) -> list[Trial]:
    """All have the defaults of the first."""
    if not isinstance(vary, Mapping) or not all(isinstance(v, list | tuple | range) and v for v in vary.values()):
        raise BigTwoError("vary must map settings to lists of values, as in {'learning_rate': [0.001, 0.004]}")
    names = [_setting(name) for name in vary]
    if len(set(names)) < len(names):
        raise BigTwoError(f"a setting is varied twice among {', '.join(names)}")
    if (runs := seeds * math.prod(map(len, vary.values()))) > MOST_RUNS:
        raise BigTwoError(f"a sweep is limited to {MOST_RUNS:,} runs, not {runs:,}")
    columns = [
        _named_ideas(values) if name == CODE else values for name, values in zip(names, vary.values(), strict=True)
    ]
    rows = [dict(zip(names, values, strict=True)) for values in product(*columns)]
    first = resolve(config.changed(**_changes(rows[0])))
    trials = [_trial(first, values, shared) for values in rows]
    for trial, values in zip(trials, rows, strict=True):
        check_requests(config.changed(**_changes(values)), trial.code.agents_by_spec())
    if len({trial.folder for trial in trials}) < len(trials):
        raise BigTwoError("a varied setting has the same value twice")
    return trials


def code_of(sources: Sequence[Source]) -> Code:
    """A later source's parts replace those of an earlier one."""
    parts = [custom_parts(source) if isinstance(source, str) else source for source in sources]
    return Code(**{part: code for given in parts for part, code in match_keys(given, vars(Code()), "part").items()})


def settings_label(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={'+'.join(map(str, as_list(value)))}" for name, value in settings.items()) or "all runs"


def row_label(row: Mapping[str, Any], gap: str = " ") -> str:
    """Of a row of results. Runs without the heads are marked, since they do not compete on equal terms."""
    return settings_label(row["settings"]) + ("" if row["value_heads"] or row["failed"] else f"{gap}(no value heads)")


def _setting(name: str) -> str:
    head, dot, own = str(name).partition(".")
    setting = match_name(head, [*Config.model_fields, CODE], "setting")
    if setting in _SHARED:
        raise BigTwoError(f"{setting} cannot be varied, since the sweep sets it for all of its runs")
    if (setting == "extra") != bool(dot and own):
        raise BigTwoError(f"cannot vary {quoted(name)}: name a setting, or one of your own as extra.NAME")
    return setting + dot + own


def _named_ideas(values: Sequence[Any]) -> list[tuple[str, Source]]:
    """Parts of the same names, such as two lambdas, are numbered."""
    ideas: list[tuple[str, Source]] = []
    for number, value in enumerate(values, 1):
        if value is None or find_name(value, ["none"]):
            ideas.append(("none", {}))
        elif isinstance(value, str | os.PathLike):
            ideas.append((str(value), str(value)))
        elif isinstance(value, Mapping):
            name = "+".join(map(name_of, value.values())) or "none"
            ideas.append((f"{name} #{number}" if name in dict(ideas) else name, value))
        else:
            raise BigTwoError(
                f"each code must be None, a file, or parts such as {{'method': Mine}}, not {quoted(value)}"
            )
    return ideas


def _changes(values: dict[str, Any]) -> dict[str, Any]:
    own = [f"{name.removeprefix('extra.')}={value}" for name, value in values.items() if name.startswith("extra.")]
    return {name: value for name, value in values.items() if name in Config.model_fields} | {"extra": own}


def _trial(first: Resolved, values: dict[str, Any], shared: Source) -> Trial:
    asked = first.changed(**_changes(values)).config
    config, _, parent = resolve(asked)
    for name in config.differences(asked.fixed_settings()):
        raise BigTwoError(f"start_from sets {name}, which would differ from what this sweep asks for: sweep it apart")
    idea, source = values.get(CODE, ("", {}))
    read = config.model_dump(mode="json") | {f"extra.{name}": value for name, value in config.extra.items()}
    read |= {CODE: idea, "rules": str(config.rules) if str(config.rules) in PRESETS else repr(config.rules)}
    by_value = {name: read[name] for name in values}
    typed = {name: _as_typed(value, isinstance(read[name], list)) for name, value in values.items() if name in _FILES}
    sources = shared, source
    return Trial(
        by_value | typed, _folder_name(by_value), Resolved(config, first.recipe, parent), sources, code_of(sources)
    )


def _as_typed(value: Any, is_list: bool) -> str | list[str]:
    words = [str(Rules.load(part) if isinstance(part, Mapping) else part) for part in as_list(value)]
    return words if is_list else words[0]


def _folder_name(settings: Mapping[str, Any]) -> str:
    """Safe on any system. A digest tells apart the names that had to be changed."""
    text = settings_label(settings).replace(", ", ",") if settings else "runs"
    safe = re.sub(r"[^a-z0-9_=,.+-]|\.$", "-", text.lower())[:80]
    return safe if safe == text else f"{safe}-{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:6]}"
