"""Deals that are looked at and not played. The page sends the record each time, so nothing is kept here."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from bigtwo_agents import Choice, Review
from bigtwo_agents.coaching.reviewing import LoggedDeal, Reviewer
from bigtwo_cli.web.tables.deal import Deal, view_after
from bigtwo_cli.web.tables.opinions import explained, opinion
from bigtwo_cli.web.tables.opponents import Opponents
from bigtwo_cli.web.tables.refusals import Refused
from bigtwo_cli.web.tables.rule_facts import preset_of
from bigtwo_env import Game, Rules, replay
from bigtwo_env.game import Record
from bigtwo_env.reading.records import reading_of

MOST_WAITING = 8
_PLAYS_SHOWN = 4


class Viewer:
    """Long jobs run one at a time, on one thread, so that they leave the tables a core."""

    def __init__(self, opponents: Opponents, seeds: Iterator[int | None]) -> None:
        self._opponents, self._seeds, self._reviewer = opponents, seeds, Reviewer(workers=1)
        self._places, self._turn = threading.Semaphore(1 + MOST_WAITING), threading.Lock()

    def frames(self, record: Record) -> dict[str, Any]:
        """One with every hand before each turn, and after the last."""
        reading = reading_of(record)
        deal = Deal(reading.dealt.copy())
        frames = [deal.frame(0) | {"hands": deal.hands()}]
        for _, play in reading.history:
            deal.take(play)
            frames.append(deal.frame(0) | {"hands": deal.hands()})
        game = deal.game
        return {"frames": frames, "history": deal.history, "scores": game.scores, "preset": preset_of(game.rules)}

    def review(self, record: Record, seat: int, since: int) -> dict[str, Any]:
        reading = reading_of(replay(record).record())
        reading.game.view(seat)  # Refuses a wrong seat, and one whose hand is not known.
        with self._in_turn():
            deal = self._reviewer.review(LoggedDeal(reading), seat)
        choices = [choice for choice in deal.seats[0].choices if choice.turn > since]
        found = Review([deal._replace(seats=[deal.seats[0]._replace(choices=choices)])])
        return {
            "summary": found.players[0],
            "choices": list(map(_shown, choices)),
            "mistakes": [choice.turn for choice in found.mistakes],
        }

    def opinion(self, record: Record, turns: int, agent: str) -> dict[str, Any]:
        view = view_after(record, turns)
        with self._opponents.lent(agent, view.rules) as adviser:
            return {"plays": opinion(adviser, view, _PLAYS_SHOWN)}

    def watch(self, rules: Rules, agent: str, opponent: str) -> dict[str, Any]:
        """`agent` holds seat 0. Each seat makes the play that it would advise, so its probabilities can be shown."""
        game, keys = Game(rules, next(self._seeds)), [agent, *[opponent] * (rules.players - 1)]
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


def _shown(choice: Choice) -> dict[str, Any]:
    figures = {name: getattr(choice, name) for name in ("turn", "loss", "ci95", "grade", "expected")}
    return figures | {
        "play": explained(choice.play, choice.reasons),
        "best": explained(choice.best, choice.best_reasons),
    }
