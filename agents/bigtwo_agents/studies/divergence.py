"""Where a deal under one rule set diverges from the same deal under another. Their action numbers differ."""

import numpy as np

from bigtwo_agents.studies.deals import Dealt, Outcome
from bigtwo_env import Batch, Rules
from bigtwo_env.engine.tables import PASS
from bigtwo_env.rules.playbook import playbook
from bigtwo_env.support.ragged import owners_of


def choices_differ(deals: Dealt, outcome: Outcome, varied: Dealt) -> np.ndarray:
    """For each deal, whether its plays, repeated under the varied rules, reach a choice that is not the same."""
    one, other = deals.batch(skip_forced=True), varied.batch(skip_forced=True)
    translated = _translation(deals.rules, varied.rules)
    live, differ = np.arange(len(deals)), np.zeros(len(deals), np.bool_)
    while len(live):
        differ[live] = _unlike(one, other, live, translated)
        live = live[~differ[live]]
        actions = outcome.positions["history"][live, one.raw.positions["turns"][live], 1]
        done, also_done = one.step(actions, live)[1], other.step(translated[actions], live)[1]
        differ[live] = done != also_done
        live = live[~done & ~also_done]
    return differ


def plays_differ(rules: Rules, outcome: Outcome, other_rules: Rules, other: Outcome) -> np.ndarray:
    """For each deal, whether other cards were played, or the same in another order."""
    return (_translation(rules, other_rules)[_plays(outcome)] != _plays(other)).any(axis=1)


def _plays(outcome: Outcome) -> np.ndarray:
    """The passes are moved to the end."""
    actions = outcome.positions["history"][..., 1]
    return np.take_along_axis(actions, np.argsort(actions == PASS, axis=1, kind="stable"), axis=1)


def _translation(rules: Rules, other: Rules) -> np.ndarray:
    """Each action's number under the other rules; one past their last if its cards are no play there."""
    numbers = {cards: action for action, cards in enumerate(_cards(other))}
    return np.array([numbers.get(cards, len(numbers)) for cards in _cards(rules)])


def _cards(rules: Rules) -> list[int]:
    book = playbook(rules)
    actions = np.arange(book.n_actions)
    return np.where(actions == book.dragon, -1, book.tables["cards"][actions]).tolist()


def _unlike(one: Batch, other: Batch, live: np.ndarray, translated: np.ndarray) -> np.ndarray:
    (actions, offsets), (others, other_offsets) = one.legal(live), other.legal(live)
    width = other.n_actions + 1
    first, second = width * owners_of(offsets) + translated[actions], width * owners_of(other_offsets) + others
    unlike = (one.turn[live] != other.turn[live]) | (one.raw.hands[live] != other.raw.hands[live]).any(axis=1)
    unlike[np.setxor1d(first, second, assume_unique=True) // width] = True
    return unlike | (np.diff(offsets) != np.diff(other_offsets))
