"""One person's match against agents. A change is saved before it takes effect, and before the page hears of it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple

from bigtwo_agents.agent import legal_choice
from bigtwo_agents.neural.luck import luck_of, shipped_judge
from bigtwo_cli.web.deal import Deal, Frame, must_pass, shown_play
from bigtwo_cli.web.folder import DealFolder, Saved
from bigtwo_cli.web.opinions import hints
from bigtwo_cli.web.opponents import ADVISER, Opponents
from bigtwo_cli.web.refusals import Refused
from bigtwo_cli.web.rule_facts import preset_of
from bigtwo_cli.web.sitting import Sitting
from bigtwo_env import Game, Play, Rules, View, Views
from bigtwo_env.game import Record
from bigtwo_env.notation import Cards
from bigtwo_env.reading.records import reading_of
from bigtwo_env.rules import untrusted_rules

State = dict[str, Any]
_HINTS = 3


class House(NamedTuple):
    """What all tables share. `dealer` takes the rules and any leader."""

    folder: DealFolder
    opponents: Opponents
    dealer: Callable[[Rules, int | None], Game]


class Table:
    def __init__(self, table_id: str, deals: list[Saved], house: House) -> None:
        self.id, self.deals, self._house, self._lock = table_id, deals, house, threading.RLock()

    @classmethod
    def begin(cls, deal: Deal, sitting: Sitting, house: House) -> tuple["Table", State]:
        with house.opponents.lent(sitting.opponent, deal.game.rules):  # It may be unknown, or unable to play.
            table = cls(house.folder.new_id(), [], house)
        return table, table._go_on(deal, sitting, [])

    @property
    def sitting(self) -> Sitting:
        return self.deals[-1].sitting

    @property
    def is_open(self) -> bool:
        """Whether a deal is waiting for the player, or a match of a set length for its next deal."""
        has_end = self.sitting.deals or self.sitting.target
        return not self.sitting.closed and (not self._is_over() or bool(has_end and not self._has_ended()))

    def listing(self) -> State:
        """For the list of tables."""
        with self._lock:
            rules, sitting = untrusted_rules(self.deals[-1].record["rules"]), self.sitting
            return {
                "id": self.id,
                "version": sitting.version,
                "player": sitting.player,
                "opponent": sitting.opponent,
                "preset": preset_of(rules),
                "players": rules.players,
                "deal": len(self.deals),
                "total": self._totals()[sitting.seat],
                "open": self.is_open,
                "second_try": sitting.second_try,
            }

    def state(self, frames: list[Frame] | None = None) -> State:
        """All that the player may know. `frames` lead up to it, for the page to show one after another."""
        with self._lock:
            sitting, game = self.sitting, self._deal.game
            view = game.view(sitting.seat)
            return self.listing() | {
                **sitting.model_dump(include={"seat", "deals", "target", "winner_leads"}),
                "suits": game.rules.suits,
                "shown": view.shown,
                "leader": view.leader,
                "helped": sitting.helped,
                "totals": self._totals(),
                "frames": frames or [self._deal.frame(sitting.seat)],
                "history": self._deal.history,
                "legal": [shown_play(play) for play in view.legal],
                "can_undo": not game.over and sitting.moves > 0,
                "ending": {"scores": game.scores, "hands": self._deal.hands()} if game.over else None,
                "match_over": self._has_ended(),
            }

    def play(self, version: int, cards: Cards) -> State:
        with self._at(version):
            return self._go_on(self._deal.after(cards), self.sitting.counting(moves=1), self.deals[:-1])

    def undo(self, version: int) -> State:
        with self._at(version):
            record, sitting = self.deals[-1]
            if not sitting.moves:
                raise Refused("there is nothing to undo in this deal", cause="no_undo")
            own = [
                view for _, view, _ in reading_of(record).turns() if view.seat == sitting.seat and not must_pass(view)
            ]
            deal = Deal.of(record, len(own[-1].history))
            return self._go_on(deal, sitting.counting(moves=-1, undos=1), self.deals[:-1])

    def hint(self, version: int) -> State:
        """It changes no position, so the version stays."""
        with self._at(version):
            view = self._deal.game.view(self.sitting.seat)
            with self._house.opponents.lent(ADVISER, view.rules) as adviser:
                plays = hints(adviser, view, _HINTS)
            self._note(self.sitting.counting(hints=1))
            return {"plays": plays}

    def next_deal(self, version: int) -> State:
        with self._at(version, over=True):
            if self._has_ended():
                raise Refused("the match is over", 409, "match_over")
            game = self._deal.game
            leader = self.sitting.terms.next_leader(game.scores or ())
            sitting = self.sitting.changed(moves=0, hints=0, undos=0, second_try=False)
            deal = Deal(self._house.dealer(game.rules, leader))
            return self._go_on(deal, sitting, self.deals)

    def close(self) -> State:
        """Takes it off the list of open tables. Its deals stay, and a play opens it again."""
        with self._lock:
            self._note(self.sitting.changed(closed=True))
            return self.listing()

    def finished_deal(self, number: int) -> Saved:
        with self._lock:
            if not 1 <= number <= len(self.deals) or self.deals[number - 1].record.get("scores") is None:
                raise Refused("only a deal that is over can be shown whole", 404, "not_over")
            return self.deals[number - 1]

    @cached_property
    def _deal(self) -> Deal:
        return Deal.of(self.deals[-1].record)

    @contextmanager
    def _at(self, version: int, over: bool = False) -> Iterator[None]:
        with self._lock:
            if version != self.sitting.version or self._is_over() != over:
                raise Refused("the table has moved on since this page saw it", 409, "stale")
            yield

    def _go_on(self, deal: Deal, sitting: Sitting, earlier: list[Saved]) -> State:
        """Takes the agents' turns and the player's forced passes, until the player has a play to make."""
        game, frames = deal.game, [deal.frame(sitting.seat)]
        while (seat := game.turn) is not None:
            view = game.view(seat)
            if seat == sitting.seat and not must_pass(view):
                break
            is_forced = len(view.legal) == 1
            deal.take(view.legal[0] if is_forced else self._choice(sitting.opponent, view, len(deal.history)))
            frames.append(deal.frame(sitting.seat))
        luck = float(luck_of(game.raw, shipped_judge(game.rules))[0, sitting.seat]) if game.over else None
        sitting = sitting.changed(version=sitting.version + 1, luck=luck, closed=False)
        self._save([*earlier, Saved(_named(game.record(), sitting), sitting)])
        self._deal = deal
        return self.state(frames)

    def _choice(self, opponent: str, view: View, turn: int) -> Play:
        """An agent's luck depends on the turn alone, so taking a play back and repeating it gets the same answers."""
        with self._house.opponents.lent(opponent, view.rules) as agent:
            return view.play_of(legal_choice(agent, Views.of([view], [turn])))

    def _note(self, sitting: Sitting) -> None:
        self._save([*self.deals[:-1], Saved(self.deals[-1].record, sitting)])

    def _save(self, deals: list[Saved]) -> None:
        self._house.folder.save(self.id, deals)
        self.deals = deals

    def _is_over(self) -> bool:
        return self.deals[-1].record.get("scores") is not None

    def _has_ended(self) -> bool:
        return self._is_over() and self.sitting.terms.are_met(len(self.deals), self._totals())

    def _totals(self) -> list[int]:
        nothing = [0] * len(self.deals[-1].record["hands"])
        return list(map(sum, zip(*(saved.record.get("scores") or nothing for saved in self.deals), strict=True)))


def _named(record: Record, sitting: Sitting) -> Record:
    names = [sitting.player or "you" if seat == sitting.seat else sitting.agent for seat in range(len(record["hands"]))]
    return record | {"agents": names}
