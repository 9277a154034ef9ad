"""Translates between a rule set's cards, masks, actions and `Play`s."""

from functools import lru_cache
from typing import Generic, TypeVar

from bigtwo_env.engine.tables import KINDS, PASS, action_of, compare
from bigtwo_env.notation import RANKS, Cards, Play, read_cards
from bigtwo_env.rules.options import RuleOptions
from bigtwo_env.rules.tables import tabulate

AnyRules = TypeVar("AnyRules", bound=RuleOptions)


class Playbook(Generic[AnyRules]):
    def __init__(self, rules: AnyRules) -> None:
        self.rules = rules
        self.deck = tuple(rank + suit for rank in RANKS for suit in rules.suits)
        self._bits = {card: 1 << place for place, card in enumerate(self.deck)}
        self.tables = tabulate(rules, self._bits.get(rules.opening_card, 0))
        self.boxed = self.tables.base
        self.n_actions = int(self.tables["n_actions"])
        self.dragon = int(self.tables["dragon"])
        self._plays: dict[int, Play] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return playbook, (self.rules,)

    def mask(self, cards: Cards) -> int:
        return sum(map(self._bits.__getitem__, read_cards(cards)))

    def cards(self, mask: int) -> tuple[str, ...]:
        mask, cards = int(mask), []
        while mask:
            cards.append(self.deck[(mask & -mask).bit_length() - 1])
            mask &= mask - 1
        return tuple(cards)

    def text(self, mask: int) -> str:
        return " ".join(self.cards(mask))

    def action(self, mask: int) -> int:
        """NO_PLAY if the cards make none."""
        return action_of(self.tables, mask)

    def play(self, action: int, hand: int) -> Play:
        """The hand matters for the dragon alone, whose one action stands for many sets of cards."""
        if action == self.dragon:
            return Play(self.cards(hand), "dragon")
        if action not in self._plays:
            self._plays[action] = Play(self.cards(self.tables["cards"][action]), KINDS[self.tables["kind"][action]])
        return self._plays[action]

    def kind(self, mask: int) -> str | None:
        action = self.action(mask)
        return KINDS[self.tables["kind"][action]] if action > PASS else None

    def beats(self, mask: int, other_mask: int) -> bool:
        action, other = self.action(mask), self.action(other_mask)
        return min(action, other) > PASS and compare(self.tables, action, mask, other, other_mask)


@lru_cache(maxsize=32)
def playbook(rules: AnyRules) -> Playbook[AnyRules]:
    # Copying validates. pydantic can build a model past its `__init__`, and the kernels check nothing.
    return Playbook(rules.model_copy())
