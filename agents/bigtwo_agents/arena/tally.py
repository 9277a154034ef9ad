"""Adds up the blocks of a pairing into a `Result`."""

import numpy as np

from bigtwo_agents.arena.duplicates import Block, Pairing
from bigtwo_agents.neural.luck import luck_of, shipped_judge
from bigtwo_agents.sealed.contestant import Contestant
from bigtwo_agents.statistics.adjustment import without_luck
from bigtwo_agents.statistics.intervals import half_width
from bigtwo_agents.statistics.results import Fault, Result

_LAST = 99  # The standing of a seat that forfeits.


class Tally:
    """Adds up a pairing's blocks for one place of its line-up."""

    def __init__(self, pairing: Pairing, place: int = 0) -> None:
        self._pairing, self._place, self.deals = pairing, place, 0
        self._scores: list[np.ndarray] = []
        self._wins: list[np.ndarray] = []
        self._luck: list[np.ndarray] = []
        self._faults: list[Fault] = []
        self._placings = np.zeros(pairing.rules.players)
        self._cards_left, self._seconds, self._moves = 0, 0.0, 0

    def add(self, played: Block) -> None:
        own, players = (played.rows, played.seats(self._place)), played.players
        counts, places = played.final.positions["counts"][:, :players], played.final.positions["places"][:, :players]
        seconds, moves = played.thinking(self._place)
        standing = np.where(places > 0, places, players + counts)
        self._placings += _placings(np.where(np.arange(players) == played.forfeiter[:, None], _LAST, standing), own)
        self._cards_left += int(counts[own].sum())
        self._seconds, self._moves = self._seconds + seconds, self._moves + moves
        self._wins.append((places[own] == 1).reshape(len(played.deals), -1).sum(axis=1, dtype=np.int8))
        self._scores.append(np.roll(played.scores[own].reshape(len(played.deals), -1), self._place, axis=1))
        match = " against ".join(dict.fromkeys(agent.name for agent in self._pairing.lineup))
        self._faults += [fault | {"match": match} for fault in played.faults]
        if self._pairing.fresh:
            self._luck.append(luck_of(played.final, shipped_judge(self._pairing.rules))[own])
        self.deals += len(played.deals)

    def result(self) -> Result:
        pairing, place = self._pairing, self._place
        scores, wins = np.concatenate(self._scores), np.concatenate(self._wins) / pairing.games_per_deal
        others = [agent.name for agent in (*pairing.lineup[place + 1 :], *pairing.lineup[:place])]
        out = (agent.name for agent in pairing.lineup if isinstance(agent, Contestant) and agent.disqualified)
        return Result(
            agent=pairing.lineup[place].name,
            against=others[0] if len(set(others)) == 1 else ", ".join(others),
            rules=pairing.rules,
            seed=pairing.seed,
            scores=scores,
            mean=float(scores.mean()),
            ci95=half_width(scores.mean(axis=1)),
            win_rate=float(wins.mean()),
            win_ci95=half_width(wins),
            placings=tuple((self._placings / scores.size).tolist()),
            cards_left=self._cards_left / scores.size,
            ms_per_move=1000 * self._seconds / max(1, self._moves),
            adjusted_scores=without_luck(scores[:, 0], np.concatenate(self._luck)) if self._luck else None,
            sealed=pairing.sealed,
            faults=tuple(self._faults),
            disqualified=tuple(dict.fromkeys(out)),
            setup={**pairing.setup, "place": place} if pairing.setup else None,
        )


def _placings(standing: np.ndarray, own: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """Games in each place, the lowest standing being first. Seats that tie share their places evenly."""
    ahead = (standing < standing[own][:, None]).sum(axis=1, keepdims=True)
    level = (standing == standing[own][:, None]).sum(axis=1, keepdims=True)
    places = np.arange(standing.shape[1])
    return (((ahead <= places) & (places < ahead + level)) / level).sum(axis=0)
