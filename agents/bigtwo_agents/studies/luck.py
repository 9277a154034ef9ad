"""How much of a result is luck, and how many games it takes to see through it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real

import numpy as np
import pandas as pd

from bigtwo_agents.arena.evaluation import evaluate
from bigtwo_agents.loading import Spec, loaded
from bigtwo_agents.statistics.intervals import spread_half_width
from bigtwo_agents.studies.deals import Dealt, deal, play_deals, read_deals, refuse_models
from bigtwo_agents.studies.estimates import ratio, table
from bigtwo_env import BigTwoError, View
from bigtwo_env.errors import quoted
from bigtwo_env.rules import RulesLike
from bigtwo_env.support.seeds import Purpose, stream_key

_ERRORS_APART = 1.959964 + 0.841621  # A gap of so many standard errors clears its 95% interval four times in five.


def luck_shares(field: Sequence[Spec], rules: RulesLike = "standard", deals: int = 1000, seed: int = 0) -> pd.DataFrame:
    """Splits the variance of a seat's score, at tables whose players are drawn at random from `field`.

    The share due to one thing is the correlation between two games that have only that thing in common. The rows are
    `own hand` (with who opens), `other hands`, `whole deal` (both together), `players` and `the rest`.
    """
    if not isinstance(field, list | tuple) or not field:
        raise BigTwoError("field must be a list of agents, such as ['planner', 'smart']")
    dealt = deal(rules, deals, seed)
    rng = np.random.default_rng(stream_key(seed, Purpose.AGENTS, 1))
    seated, reseated = rng.integers(len(field), size=(2, *dealt.hands.shape))
    redealt, unrelated = _redealt(dealt, rng), deal(dealt.rules, len(dealt), int(rng.integers(1 << 63)))
    games = [(dealt, seated), (dealt, reseated), (redealt, reseated), (unrelated, seated)]
    with loaded(field, dealt.rules, seed) as agents:
        first, same_deal, same_hand, same_players = (
            play_deals(replace(cards, key=int(rng.integers(1 << 63))), agents, seats).scores for cards, seats in games
        )
    whole_deal, players = _correlation(first, same_deal), _correlation(first, same_players)
    own_hand = _correlation(first[:, :1], same_hand[:, :1])
    shares = {
        "own hand": own_hand,
        "other hands": whole_deal - own_hand,
        "players": players,
        "the rest": 1 - whole_deal - players,
        "whole deal": whole_deal,
    }
    return table({cause: {"share": samples} for cause, samples in shares.items()}, "due to", margin=spread_half_width)


def games_needed(
    agent: Spec,
    against: Spec = "smart",
    rules: RulesLike = "standard",
    deals: int = 1000,
    seed: int = 0,
    *,
    gaps: Sequence[float] = (2.0, 1.0, 0.5, 0.1),
) -> pd.DataFrame:
    """For each true gap in points per game, the games after which the 95% interval excludes 0 four times in five.

    The columns are for `fresh` and `duplicate` deals, if scores spread as they do in this match.
    """
    if not isinstance(gaps, list | tuple) or not gaps or not all(map(_is_gap, gaps)):
        raise BigTwoError(f"gaps must be a list of numbers above 0, not {quoted(gaps)}")
    refuse_models(agent, against)
    scores = evaluate(agent, against, rules, read_deals(deals), seed).scores
    errors = scores - scores.mean()
    variances = {"fresh": (errors**2).mean(axis=1), "duplicate": scores.shape[1] * errors.mean(axis=1) ** 2}
    rows = {gap: {way: (_ERRORS_APART / gap) ** 2 * variance for way, variance in variances.items()} for gap in gaps}
    return table(rows, "gap", margin=spread_half_width)


def _is_gap(gap: object) -> bool:
    return isinstance(gap, Real) and 0 < float(gap) < math.inf


def _correlation(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Seats are alike and scores sum to zero, so a seat's mean is known to be zero."""
    return ratio((first * second).mean(axis=1), (first**2 + second**2).mean(axis=1) / 2)


def _redealt(deals: Dealt, rng: np.random.Generator) -> Dealt:
    """Seat 0 keeps what it sees before the first play: its hand, and who opens."""
    views = (View(deals.book, deals.positions, row, 0, hands[0]) for row, hands in enumerate(deals.hands))
    return replace(deals, hands=np.concatenate([view.sample_game(rng).raw.hands for view in views]))
