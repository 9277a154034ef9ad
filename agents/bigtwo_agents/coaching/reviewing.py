"""Goes through recorded deals, and has each choice judged."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from functools import lru_cache
from itertools import islice
from typing import NamedTuple, cast

from bigtwo_agents.coaching.judge import Finding, judge
from bigtwo_agents.coaching.outcome import Choice, Review, ReviewedDeal, ReviewedSeat
from bigtwo_agents.jobs.progress import watched
from bigtwo_agents.loading import Spec, load
from bigtwo_agents.neural.luck import luck_of, shipped_judge
from bigtwo_agents.neural.policy import Policy
from bigtwo_env import BigTwoError, Play, Rules, View, Views
from bigtwo_env.errors import printable, quoted
from bigtwo_env.files import PathLike, located
from bigtwo_env.game import Record
from bigtwo_env.reading.logs import Reading
from bigtwo_env.reading.records import reading_of, records_on_line
from bigtwo_env.support.seeds import Purpose, stream_key
from bigtwo_env.support.threads import read_workers
from bigtwo_env.support.validation import whole_number

MOST_DEALS = 10_000
Records = PathLike | Record | Iterable[Record]


class LoggedDeal(NamedTuple):
    """A deal, with the line on which it starts, and its number among those given."""

    reading: Reading
    line: int = 1
    number: int = 1

    def player(self, seat: int) -> str:
        return self.reading.names[seat] or f"seat {seat}"


class _Turn(NamedTuple):
    number: int
    view: View
    play: Play


def review(
    records: Records,
    *,
    line: int | None = None,
    seat: int | None = None,
    agent: Spec = "ppo",
    seed: int = 0,
    workers: int | None = None,
    progress: bool = False,
) -> Review:
    """Finds how many points each choice lost, in a file of records, in one record, or in a list of them.

    `line` and `seat` limit it to one deal and one seat. `agent` is the trained policy that judges.
    """
    reviewer, deals = Reviewer(agent, seed, workers), _read(records, line)
    for deal in deals if seat is not None else ():
        whole_number(seat, "seat", 0, deal.reading.game.rules.players - 1)
    with closing(watched(deals, len(deals), "deals", shown=progress)) as each:
        return Review([reviewer.review(deal, seat) for deal in each])


class Reviewer:
    def __init__(self, agent: Spec = "ppo", seed: int = 0, workers: int | None = None) -> None:
        self._agent, self._seed, self._workers = agent, whole_number(seed, "seed"), read_workers(workers)
        self._policy_for = lru_cache(maxsize=8)(self._load)

    def review(self, deal: LoggedDeal, seat: int | None = None) -> ReviewedDeal:
        game = deal.reading.game
        seats = range(game.rules.players) if seat is None else [seat]
        turns = [turn for turn in _choices_in(deal.reading) if turn.view.seat in seats]
        policy = self._policy_for(game.rules)
        choices = [_choice(deal, turn, found) for turn, found in zip(turns, self._judge(policy, turns), strict=True)]
        (luck,) = luck_of(game.raw, policy if policy.predicts_scores else shipped_judge(game.rules))
        scores = game.scores or [None] * game.rules.players
        own = {one: [choice for choice in choices if choice.seat == one] for one in seats}
        dealt = frozenset(deal.reading.dealt.raw.hands[0].tolist())
        reviewed = [ReviewedSeat(deal.player(one), own[one], scores[one], float(luck[one]), dealt) for one in seats]
        return ReviewedDeal(deal.reading.convention, reviewed)

    def _judge(self, policy: Policy, turns: list[_Turn]) -> list[Finding]:
        """A position gets the same guesses wherever it stands in a file, and however its passes were written."""
        if not turns:
            return []
        seeds = [stream_key(self._seed, Purpose.SAMPLES, len(turn.view.history)) for turn in turns]
        views, made = Views.of([turn.view for turn in turns], seeds), [t.view.action_of(t.play) for t in turns]
        return judge(policy, views, made, self._workers)

    def _load(self, rules: Rules) -> Policy:
        if not isinstance(policy := load(self._agent, rules, self._seed), Policy):
            raise BigTwoError(f"a review needs a trained policy, such as ppo or a run, not {printable(policy.name)}")
        return policy


def _choices_in(reading: Reading) -> Iterator[_Turn]:
    for number, view, play in reading.turns():
        if number is not None and len(view.legal) > 1:
            yield _Turn(number, view, play)


def _choice(deal: LoggedDeal, turn: _Turn, found: Finding) -> Choice:
    view = turn.view
    best = view.play_of(found.best)
    return Choice(
        line=deal.line,
        deal=deal.number,
        turn=turn.number,
        seat=view.seat,
        player=deal.player(view.seat),
        play=turn.play,
        best=best,
        loss=found.loss,
        ci95=found.ci95,
        grade=found.grade,
        expected=found.expected,
        agrees=view.play_of(found.liked) == turn.play,
        reasons=found.reasons,
        best_reasons=found.best_reasons,
    )


def _read(records: Records, line: int | None) -> list[LoggedDeal]:
    """All are checked first, so that a wrong record does not end a long review."""
    if len(placed := list(islice(_placed(records, line), MOST_DEALS + 1))) > MOST_DEALS:
        raise BigTwoError(f"a review takes at most {MOST_DEALS:,} deals: split the records, or choose one line")
    deals: list[LoggedDeal] = []
    for start, place, record in placed:
        with located(place):
            deals.append(LoggedDeal(reading_of(record), start, len(deals) + 1))
    return deals


def _placed(records: Records, line: int | None) -> Iterator[tuple[int, str, Record]]:
    """Each record, after its line and its place in words."""
    if isinstance(records, str | os.PathLike):
        return ((place.line, f"{records}, {place}", record) for place, record in records_on_line(records, line))
    if line is not None:
        raise BigTwoError("a line needs a file of records: give a file, or leave the line out")
    if not isinstance(records, Iterable):
        raise BigTwoError(f"a review takes a file of records, a record or a list of them, not {quoted(records)}")
    listed = cast(Iterable[Record], [records] if isinstance(records, Mapping) else records)
    return ((number, f"record {number}", record) for number, record in enumerate(listed, 1))
