"""A table's rules, as one frozen value."""

import json
import os
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from bigtwo_env.engine.tables import FIVE_CARD_KINDS
from bigtwo_env.errors import BigTwoError, NotationError, RulesError, quoted
from bigtwo_env.files import PathLike, read_toml
from bigtwo_env.markup import sections_html
from bigtwo_env.notation import SUITS, Cards, read_cards, read_suits
from bigtwo_env.playbook import playbook
from bigtwo_env.presets import PRESETS
from bigtwo_env.settings import Settings, find_name, match_keys, match_name, suggestion, without_format
from bigtwo_env.straights import read_straights

FORMAT = 1
_FLUSH_VERSIONS = {"v1": "suit", "v2": "top-card", "v3": "all-ranks"}


class Rules(Settings):
    """Every option of the game. They combine freely; docs/rules.md explains each."""

    _error: ClassVar[type[BigTwoError]] = RulesError
    _noun: ClassVar[str] = "option"

    players: int = Field(default=4, ge=2, le=4)
    hand_size: int = Field(default_factory=lambda options: usual_hand_size(options.get("players", 4)), ge=1, le=26)
    spare_card: bool = True
    suits: str = SUITS
    opening: Literal["include", "single", "free"] = "include"
    opening_card: str = "lowest"
    triples: bool = True
    four_card_plays: bool = False
    five_card_plays: tuple[str, ...] = FIVE_CARD_KINDS
    same_kind: bool = False
    straights: str | tuple[str, ...] = "jqka2-high"
    flushes: Literal["suit", "top-card", "all-ranks"] = "suit"
    straight_flushes: Literal["run", "suit"] = "run"
    supreme_two: bool = False
    bombs: bool = False
    dragon: bool = False
    pass_locks: bool = True
    last_card: Literal["free", "highest", "highest-or-pass"] = "free"
    scoring: Literal["cards", "hong-kong", "pagat", "mainland", "taiwan", "win", "places"] = "cards"
    settlement: Literal["winner", "pairwise"] = "winner"

    def __init__(self, /, **options: Any) -> None:
        unset = [name for name, value in options.items() if value is None and find_name(name, ["hand_size"])]
        super().__init__(**{name: value for name, value in options.items() if name not in unset})

    @classmethod
    def load(cls, source: "RulesLike") -> "Rules":
        """Rules from a preset's name, a TOML file, or a mapping whose `base` names a preset."""
        if isinstance(source, Rules):
            return source
        if isinstance(source, Mapping):
            text = _short_json(source)
            return _from_json(text) if text else cls._from_mapping(source)
        if preset := find_name(source, PRESETS):
            return _preset(preset)
        if isinstance(source, os.PathLike) or (isinstance(source, str) and _names_a_file(source)):
            return cls._from_file(source)
        raise RulesError(f"unknown preset {quoted(source)}; {suggestion(source, PRESETS)}")

    def kind(self, cards: Cards) -> str | None:
        """The kind of play that the cards make, or None if they make none."""
        book = playbook(self)
        return book.kind(book.mask(cards))

    def beats(self, play: Cards, other: Cards) -> bool:
        """Whether `play` answers `other`. False if either is no play."""
        book = playbook(self)
        return book.beats(book.mask(play), book.mask(other))

    def options(self) -> dict[str, Any]:
        """Every option, as JSON and TOML hold it."""
        return self.model_dump(mode="json")

    def __repr__(self) -> str:
        changed = differences(self) | {"hand_size": self.hand_size}
        if self.hand_size == usual_hand_size(self.players):
            del changed["hand_size"]
        return f"Rules({', '.join(f'{name}={value!r}' for name, value in changed.items())})"

    def _repr_html_(self) -> str:
        from bigtwo_env.explaining import explain

        return sections_html(explain(self))

    def __str__(self) -> str:
        return next((name for name in PRESETS if _preset(name) == self), repr(self))

    @classmethod
    def _from_mapping(cls, source: Mapping[str, Any]) -> "Rules":
        stored = without_format(source, FORMAT, "rules", RulesError)
        options = match_keys(stored, [*cls.model_fields, "base"], "option", RulesError)
        base = match_name(options.pop("base", "standard"), PRESETS, "preset", RulesError)
        return cls(**PRESETS[base] | options)

    @classmethod
    def _from_file(cls, path: PathLike) -> "Rules":
        try:
            return cls._from_mapping(read_toml(path))
        except RulesError as error:
            raise RulesError(f"{path}: {error}") from None
        except BigTwoError as error:
            raise RulesError(str(error)) from None

    @classmethod
    def _spelled(cls, name: str, value: Any) -> Any:
        if name == "flushes" and (version := find_name(value, _FLUSH_VERSIONS)):
            return _FLUSH_VERSIONS[version]
        if name == "five_card_plays":
            return _read_kinds(value)
        return read_straights(value) if name == "straights" else super()._spelled(name, value)

    @field_validator("suits", mode="before")
    @classmethod
    def _read_suits(cls, value: Any) -> str:
        try:
            suits = read_suits(" ".join(value) if isinstance(value, list | tuple) else value)
        except (NotationError, TypeError, AttributeError):
            suits = ""
        if sorted(suits) != sorted(SUITS):
            raise RulesError(f"suits must order D, C, H and S, each once, not {quoted(value)}")
        return suits

    @field_validator("opening_card")
    @classmethod
    def _read_opening_card(cls, value: str) -> str:
        if find_name(value, ["lowest"]):
            return "lowest"
        try:
            (card,) = read_cards(value)
        except ValueError:
            raise RulesError(f"opening_card must be 'lowest' or one card, not {quoted(value)}") from None
        return card

    @model_validator(mode="after")
    def _check_playable(self) -> Self:
        if self.players * self.hand_size > 52:
            raise RulesError(f"hand_size {self.hand_size} for {self.players} players needs more than 52 cards")
        if self.bombs and not {"quads", "straight_flush"} & set(self.five_card_plays):
            raise RulesError("bombs needs quads or straight_flush in five_card_plays")
        return self


RulesLike = Rules | PathLike | Mapping[str, Any]


def differences(rules: Rules, base: Rules | None = None) -> dict[str, Any]:
    """The options in which `rules` depart from `base`, or from the defaults."""
    usual = base or _preset("standard")
    return {name: value for name, value in rules if value != getattr(usual, name)}


def usual_hand_size(players: int) -> int:
    return 13 if players == 4 else 17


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
    return text if len(text) < 2000 else None


def _read_kinds(value: object) -> tuple[str, ...]:
    if not isinstance(value, list | tuple):
        raise RulesError(f"five_card_plays must be a list of kinds, low to high, not {quoted(value)}")
    kinds: list[str] = []
    for name in value:
        if (kind := match_name(name, FIVE_CARD_KINDS, "five_card_plays kind", RulesError)) in kinds:
            raise RulesError(f"five_card_plays lists {kind} twice")
        kinds.append(kind)
    return tuple(kinds)


def _names_a_file(text: str) -> bool:
    return bool(Path(text).suffix) or "/" in text or os.sep in text or os.path.isfile(text)  # noqa: PTH113
