"""Plays guessed deals to their end after a worse play and after a better one, and says how the endings differ."""

from itertools import chain

import numpy as np

from bigtwo_agents.coaching.contrasts import penalty_steps
from bigtwo_agents.coaching.reasons import Contrast, contrast
from bigtwo_agents.driver import Driver
from bigtwo_agents.neural.policy import Policy
from bigtwo_agents.statistics.intervals import student_half_width
from bigtwo_env import Batch, Views
from bigtwo_env.deals.arrays import Deals
from bigtwo_env.engine.position import NOBODY
from bigtwo_env.engine.tables import PASS
from bigtwo_env.rules.penalties import OWN_STEPS
from bigtwo_env.support.seeds import move_seeds

_SURE = 1.25  # So many half-widths of a 95% interval, since several figures are tried.
_LEAST_SHARE, _LEAST_CARDS = 0.04, 0.2  # Smaller gaps teach nothing.


def compare_endings(policy: Policy, view: Views, guesses: np.ndarray, worse: int, better: int) -> list[Contrast]:
    """The figures that speak for the better action by more than chance would, the weightiest first."""
    rules, seat = view.rules, int(view.turn[0])
    finals, takers = _played_out(policy, view, guesses, [worse, better])
    own, many = finals["counts"][..., seat], min(penalty_steps(rules), default=rules.hand_size // 2 + 2)
    figures = [("wins", 1, finals["places"][..., seat] == 1), ("trick", 1, takers == seat)]
    if rules.scoring in OWN_STEPS:
        figures.insert(1, ("caught", -1, own >= many))
        figures += [("own_cards", -1, own), ("other_cards", 1, finals["counts"].sum(axis=-1) - own)]
    found = []
    for name, sign, values in figures:
        gains, means = sign * np.diff(values.astype(float), axis=0)[0], values.mean(axis=1)
        least = _LEAST_SHARE if values.dtype == bool else _LEAST_CARDS
        if gains.mean() > max(_SURE * student_half_width(gains), least):
            percent, mean = tuple(f"{100 * one:.0f}" for one in means), tuple(f"{one:.1f}" for one in means)
            found.append(contrast(name, percent=percent, mean=mean, many=many))
    return found


def _played_out(policy: Policy, view: Views, guesses: np.ndarray, actions: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """The last positions, and the seats that won the present trick: both (actions, guesses)."""
    hands = np.tile(guesses, (len(actions), 1))
    batch = Batch.from_raw(Deals(view.raw.book, view.raw.positions.repeat(len(hands)), hands))
    positions, rows = batch.raw.positions, np.arange(len(hands))
    finals, takers, luck = positions.copy(), np.full(len(hands), NOBODY), rows % len(guesses)
    driver, seated = Driver(batch, [policy], ask_forced=False), np.zeros_like(hands)
    _, over = batch.step(np.repeat(actions, len(guesses)))
    steps = driver.play(rows[~over], seated, lambda live: move_seeds(0, luck[live], positions["turns"][live]))
    for _ in chain([None], steps):
        ended, deals = batch.ended()
        finals[ended], over[ended] = deals.positions, True
        is_won = (takers == NOBODY) & (over | (positions["to_beat"] == PASS))
        takers[is_won] = np.where(over, finals["owner"], positions["owner"])[is_won]
    return finals.reshape(len(actions), -1), takers.reshape(len(actions), -1)
