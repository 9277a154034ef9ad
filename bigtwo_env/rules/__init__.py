"""A table's rules, as one frozen value."""

import json
import os
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from bigtwo_env.errors import BigTwoError, RulesError, printable, quoted
from bigtwo_env.files import PathLike, read_toml
from bigtwo_env.notation import Cards
from bigtwo_env.notation.markup import sections_html
from bigtwo_env.rules.explain import explain
from bigtwo_env.rules.options import RuleOptions, usual_hand_size
from bigtwo_env.rules.playbook import playbook
from bigtwo_env.rules.presets import PRESETS
from bigtwo_env.support.validation import find_name, match_keys, match_name, suggestion, without_format

FORMAT = 1
RUN_CONFIG = "config.toml"


class Rules(RuleOptions):
    """The rules of a table, as an immutable value. The options combine freely, and docs/rules.md explains each."""

    __slots__ = ("_file",)  # The name that was typed. It is no part of the value, so no copy or pickle has it.

    @classmethod
    def load(cls, source: "RulesLike") -> "Rules":
        """Rules from a preset's name, a TOML file, a run, or a mapping whose `base` names a preset."""
        if isinstance(source, Rules):
            return source
        if isinstance(source, Mapping):
            text = _short_json(source)
            return _from_json(text) if text else cls._from_mapping(source)
        if preset := find_name(source, PRESETS):
            return _preset(preset)
        if isinstance(source, os.PathLike) or (isinstance(source, str) and _names_a_file(source)):
            rules = cls._from_file(source).model_copy()  # A config may give a preset, which everyone shares.
            object.__setattr__(rules, "_file", os.fspath(source))
            return rules
        raise RulesError(f"unknown preset {quoted(source)}; {suggestion(source, PRESETS)}")

    def kind(self, cards: Cards) -> str | None:
        """The kind of play that the cards make, or None if they make none."""
        book = playbook(self)
        return book.kind(book.mask(cards))

    def beats(self, play: Cards, other: Cards) -> bool:
        """Whether `play` is a legal answer to `other`. False if either is not a play."""
        book = playbook(self)
        return book.beats(book.mask(play), book.mask(other))

    def options(self) -> dict[str, Any]:
        """Every option, as JSON and TOML hold it."""
        return self.model_dump(mode="json")

    def __repr__(self) -> str:
        return f"Rules({', '.join(f'{name}={value!r}' for name, value in self._unusual().items())})"

    def _repr_html_(self) -> str:
        return sections_html(explain(self))

    def __str__(self) -> str:
        """For headings: the preset's name, or else that of the file, or else the unusual options."""
        if preset := next((name for name in PRESETS if _preset(name) == self), None):
            return preset
        if (file := getattr(self, "_file", None)) and not find_name(file, PRESETS):
            return printable(file)
        words = (f"{name}={_in_words(value)}" for name, value in self._unusual().items())
        return f"house ({', '.join(words)})"

    def _unusual(self) -> dict[str, Any]:
        changed = differences(self) | {"hand_size": self.hand_size}
        if self.hand_size == usual_hand_size(self.players):
            del changed["hand_size"]
        return changed

    @classmethod
    def _from_mapping(cls, source: Mapping[str, Any]) -> "Rules":
        stored = without_format(source, FORMAT, "rules", RulesError)
        options = match_keys(stored, [*cls.model_fields, "base"], "option", RulesError)
        base = match_name(options.pop("base", "standard"), PRESETS, "preset", RulesError)
        return cls(**PRESETS[base] | options)

    @classmethod
    def _from_file(cls, source: PathLike, may_be_config: bool = True) -> "Rules":
        path = _rule_file(source)
        try:
            stored = read_toml(path)
            if may_be_config and any(find_name(key, ["rules"]) for key in stored):
                return cls._from_config(stored, Path(path).parent)
            return cls._from_mapping(stored)
        except RulesError as error:
            raise RulesError(f"{path}: {error}") from None
        except BigTwoError as error:
            raise RulesError(str(error)) from None

    @classmethod
    def _from_config(cls, config: Mapping[str, Any], folder: Path) -> "Rules":
        """The rules that a training config names. Its other settings are not read."""
        for key in config:
            if find_name(key, [*cls.model_fields, "base"]):
                raise RulesError(f"the option {quoted(key)} stands beside 'rules'; to change a preset, name it 'base'")
        rules = match_keys({k: v for k, v in config.items() if find_name(k, ["rules"])}, ["rules"], "key", RulesError)
        if isinstance(name := rules["rules"], str) and not find_name(name, PRESETS) and _names_a_file(name):
            beside = folder / name
            return cls._from_file(beside if os.path.isfile(beside) else name, may_be_config=False)  # noqa: PTH113
        return untrusted_rules(name)


RulesLike = Rules | PathLike | Mapping[str, Any]


def untrusted_rules(stored: object) -> Rules:
    """Rules from a record or a request. Text is a preset's name and never a path, so it cannot make us open a file."""
    return Rules.load(stored if isinstance(stored, Mapping) else {"base": stored})


def differences(rules: Rules, base: Rules | None = None) -> dict[str, Any]:
    """The options in which `rules` depart from `base`, or from the defaults."""
    usual = base or _preset("standard")
    return {name: value for name, value in rules if value != getattr(usual, name)}


def _in_words(value: object) -> str:
    if isinstance(value, tuple):
        return " ".join(value) or "none"
    return str(value).lower() if isinstance(value, bool) else str(value)


@cache
def _preset(name: str) -> Rules:
    return Rules(**PRESETS[name])


@lru_cache(maxsize=256)
def _from_json(text: str) -> Rules:
    """Every record and every request to a bot repeats its options, and checking them costs more than a turn."""
    return Rules._from_mapping(json.loads(text))


def _short_json(options: Mapping[str, Any]) -> str | None:
    try:
        text = json.dumps(options)
    except (TypeError, ValueError, RecursionError):
        return None
    # JSON turns keys into text, which would merge the steps 8 and "8" in silence.
    keys = (key for value in options.values() if isinstance(value, dict) for key in value)
    return text if len(text) < 2000 and all(isinstance(key, str) for key in keys) else None


def _rule_file(source: PathLike) -> PathLike:
    # Unlike pathlib, os.path does not raise for a name that is too long or an unknown user.
    path = os.path.expanduser(source) if str(source).startswith(("~/", "~\\")) else source  # noqa: PTH111
    return Path(path, RUN_CONFIG) if os.path.isdir(path) else path  # noqa: PTH112


def _names_a_file(text: str) -> bool:
    return bool(Path(text).suffix) or "/" in text or os.sep in text or os.path.exists(text)  # noqa: PTH110
