"""Plays pairings, and adds up their blocks into results."""

from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from typing import NamedTuple

import numpy as np

from bigtwo_agents.arena.duplicates import Block, Pairing, play_blocks
from bigtwo_agents.coaching.reviewing import review
from bigtwo_agents.external.contestant import Contestant
from bigtwo_agents.jobs.progress import watched
from bigtwo_agents.neural.luck import luck_of, shipped_judge
from bigtwo_agents.statistics.adjustment import without_luck
from bigtwo_agents.statistics.intervals import half_width
from bigtwo_agents.statistics.results import Fault, Result
from bigtwo_env.files import PathLike
from bigtwo_env.reading.records import write_records

_LAST = 99  # The standing of a seat that forfeits.


class _Share(NamedTuple):
    """What one place of the line-up did in one block. The arrays are by deal, but for `placings`."""

    scores: np.ndarray
    wins: np.ndarray
    luck: np.ndarray
    judged: np.ndarray  # The points lost, and the number of choices: shape (2, deals).
    placings: np.ndarray
    cards_left: int
    seconds: float
    moves: int


class Tally:
    """Adds up a pairing's blocks for the first `places` of its line-up."""

    def __init__(self, pairing: Pairing, places: int = 1) -> None:
        self.pairing, self.deals = pairing, 0
        self._shares: list[list[_Share]] = [[] for _ in range(places)]
        self._faults: list[Fault] = []
        self._usage: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def add(self, played: Block, workers: int) -> None:
        for place, shares in enumerate(self._shares):
            shares.append(_share(played, place, workers))
        for name, counts in played.usage.items():
            self._usage[name].update(counts)
        match = " against ".join(dict.fromkeys(agent.name for agent in self.pairing.lineup))
        self._faults += [fault | {"match": match} for fault in played.faults]
        self.deals += len(played.deals)

    def result(self, place: int = 0) -> Result:
        pairing, shares = self.pairing, self._shares[place]
        scores = np.concatenate([share.scores for share in shares])
        wins = np.concatenate([share.wins for share in shares]) / pairing.games_per_deal
        luck = np.concatenate([share.luck for share in shares])
        lost, choices = np.concatenate([share.judged for share in shares], axis=1)
        loss = float(lost.sum() / max(1, choices.sum()))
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
            placings=tuple((np.sum([share.placings for share in shares], axis=0) / scores.size).tolist()),
            cards_left=sum(share.cards_left for share in shares) / scores.size,
            ms_per_move=1000 * sum(share.seconds for share in shares) / max(1, sum(share.moves for share in shares)),
            adjusted_scores=without_luck(scores[:, 0], luck) if pairing.fresh else None,
            sealed=pairing.sealed,
            faults=tuple(self._faults),
            disqualified=tuple(dict.fromkeys(out)),
            setup={**pairing.setup, "place": place} if pairing.setup else None,
            usage={name: dict(counts) for name, counts in self._usage.items()} or None,
            loss_per_choice=loss if choices.any() else None,
            loss_ci95=half_width((lost - loss * choices) / choices.mean()) if choices.any() else None,
        )


def play(
    tallies: Iterable[Tally], workers: int, total: Callable[[], int] | None = None, record: PathLike | None = None
) -> None:
    """Plays each tally's pairing into it. It shows progress towards a `total` of deals, and may `record` the games."""
    with closing(_tallied(tallies, workers)) as blocks:
        shown = watched(blocks, total, "deals", lambda played: len(played.deals)) if total else blocks
        with closing(shown):
            if record:
                write_records(record, (played.record(row) for played in shown for row in range(len(played.rows))))
            for _ in shown:
                pass


def _tallied(tallies: Iterable[Tally], workers: int) -> Generator[Block, None, None]:
    for tally in tallies:
        with closing(play_blocks(tally.pairing, workers)) as blocks:
            for played in blocks:
                tally.add(played, workers)
                yield played


def _share(played: Block, place: int, workers: int) -> _Share:
    own, players, deals = (played.rows, played.seats(place)), played.players, len(played.deals)
    counts, places = played.final.positions["counts"][:, :players], played.final.positions["places"][:, :players]
    standing = np.where(places > 0, places, players + counts)
    return _Share(
        np.roll(played.scores[own].reshape(deals, -1), place, axis=1),
        (places[own] == 1).reshape(deals, -1).sum(axis=1, dtype=np.int8),
        luck_of(played.final, shipped_judge(played.pairing.rules))[own] if played.pairing.fresh else np.zeros(0),
        _judged(played, place, workers),
        _placings(np.where(np.arange(players) == played.forfeiter[:, None], _LAST, standing), own),
        int(counts[own].sum()),
        *played.thinking(place),
    )


def _judged(played: Block, place: int, workers: int) -> np.ndarray:
    judged = np.zeros((2, len(played.deals)))
    for seat in range(played.players) if played.pairing.review else ():
        rows = played.rows[played.seats(place) == seat].tolist()
        for choice in review(list(map(played.record, rows)), seat=seat, workers=workers).choices if rows else ():
            judged[:, rows[choice.deal - 1] // played.pairing.games_per_deal] += choice.loss, 1
    return judged


def _placings(standing: np.ndarray, own: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """Games in each place, the lowest standing being first. Seats that tie share their places evenly."""
    ahead = (standing < standing[own][:, None]).sum(axis=1, keepdims=True)
    level = (standing == standing[own][:, None]).sum(axis=1, keepdims=True)
    places = np.arange(standing.shape[1])
    return (((ahead <= places) & (places < ahead + level)) / level).sum(axis=0)
