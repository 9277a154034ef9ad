"""The options of the game, and how each is read. `Rules` adds what can be asked of them."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, PlainSerializer, PlainValidator, field_validator, model_validator

from bigtwo_env.engine.tables import FIVE_CARD_KINDS
from bigtwo_env.errors import BigTwoError, NotationError, RulesError, quoted
from bigtwo_env.notation import SUITS, read_cards, read_suits
from bigtwo_env.rules.penalties import OWN_STEPS, Steps, read_steps
from bigtwo_env.rules.straights import read_straights
from bigtwo_env.support.validation import Settings, find_name, match_name

_FLUSH_VERSIONS = {"v1": "suit", "v2": "top-card", "v3": "all-ranks"}


class RuleOptions(Settings):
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
    penalty_steps: Annotated[Mapping[int, int], PlainValidator(read_steps), PlainSerializer(dict)] = Steps({})
    twos_double: bool = False

    def __init__(self, /, **options: Any) -> None:
        unset = [name for name, value in options.items() if value is None and find_name(name, ["hand_size"])]
        super().__init__(**{name: value for name, value in options.items() if name not in unset})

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
        for option in ("penalty_steps", "twos_double"):
            if getattr(self, option) and self.scoring not in OWN_STEPS:
                raise RulesError(f"{option} needs a scoring that counts the cards left, and {self.scoring!r} does not")
        return self


def usual_hand_size(players: int) -> int:
    return 13 if players == 4 else 17


def _read_kinds(value: object) -> tuple[str, ...]:
    if not isinstance(value, list | tuple):
        raise RulesError(f"five_card_plays must be a list of kinds, low to high, not {quoted(value)}")
    kinds: list[str] = []
    for name in value:
        if (kind := match_name(name, FIVE_CARD_KINDS, "five_card_plays kind", RulesError)) in kinds:
            raise RulesError(f"five_card_plays lists {kind} twice")
        kinds.append(kind)
    return tuple(kinds)
