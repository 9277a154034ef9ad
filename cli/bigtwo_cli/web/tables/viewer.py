"""Deals that are looked at and not played. The page sends the record each time, so nothing is kept here."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from bigtwo_agents import Choice, Review
from bigtwo_agents.coaching.reasons import Reasons
from bigtwo_agents.coaching.reviewing import LoggedDeal, Reviewer
from bigtwo_cli.web.tables.deal import Deal, Dealer, view_after
from bigtwo_cli.web.tables.opinions import explained, opinion
from bigtwo_cli.web.tables.opponents import Opponents
from bigtwo_cli.web.tables.refusals import Refused
from bigtwo_cli.web.tables.rule_facts import preset_of
from bigtwo_env import Rules, replay
from bigtwo_env.game import Record
from bigtwo_env.reading.logs import Reading
from bigtwo_env.reading.records import reading_of
from bigtwo_env.support.validation import whole_number

MOST_WAITING = 8
_PLAYS_SHOWN = 4


class Viewer:
    """Long jobs run one at a time, on one thread, so that they leave the tables a core."""

    def __init__(self, opponents: Opponents, dealer: Dealer) -> None:
        self._opponents, self._dealer, self._reviewer = opponents, dealer, Reviewer(workers=1)
        self._places, self._turn = threading.Semaphore(1 + MOST_WAITING), threading.Lock()

    def frames(self, record: Record) -> dict[str, Any]:
        """One with every hand before each turn, and after the last."""
        reading = reading_of(record)
        deal = Deal(reading.dealt.copy())
        frames = [deal.frame(0) | {"hands": deal.hands()}]
        for _, play in reading.game.view(0).history:
            deal.take(play)
            frames.append(deal.frame(0) | {"hands": deal.hands()})
        game = deal.game
        return {"frames": frames, "history": deal.history, "scores": game.scores, "preset": preset_of(game.rules)}

    def review(self, record: Record, seat: int) -> dict[str, Any]:
        reading = reading_of(replay(record).record())
        seat = whole_number(seat, "seat", 0, reading.game.rules.players - 1)
        with self._in_turn():
            found = Review([self._reviewer.review(LoggedDeal(reading), seat)])
        return {
            "summary": found.players[0],
            "choices": [_shown(choice, reading) for choice in found.choices],
            "mistakes": [choice.turn for choice in found.mistakes],
        }

    def opinion(self, record: Record, turns: int, agent: str) -> dict[str, Any]:
        view = view_after(record, turns)
        with self._opponents.lent(agent, view.rules) as adviser:
            return {"plays": opinion(adviser, view, _PLAYS_SHOWN)}

    def watch(self, rules: Rules, agent: str, opponent: str) -> dict[str, Any]:
        """`agent` holds seat 0. Each seat makes the play that it would advise, so its probabilities can be shown."""
        game, keys = self._dealer(rules, None), [agent, *[opponent] * (rules.players - 1)]
        with self._in_turn():
            while (seat := game.turn) is not None:
                with self._opponents.lent(keys[seat], rules) as mover:
                    game.play(opinion(mover, game.view(seat), 1)[0]["cards"])
        return {"records": [game.record() | {"agents": keys}]}

    @contextmanager
    def _in_turn(self) -> Iterator[None]:
        if not self._places.acquire(blocking=False):
            raise Refused(f"{MOST_WAITING} reviews are waiting, which is the limit: try again soon", 429, "busy")
        try:
            with self._turn:
                yield
        finally:
            self._places.release()


def _shown(choice: Choice, reading: Reading) -> dict[str, Any]:
    reasons = Reasons(reading.view_before(choice.turn))
    figures = {name: getattr(choice, name) for name in ("turn", "loss", "ci95", "grade", "expected")}
    best = explained(choice.best, reasons.merits(choice.best))
    return figures | {"play": explained(choice.play, reasons.facts(choice.play)), "best": best}
