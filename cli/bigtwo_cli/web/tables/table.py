"""One person's match against agents. A change is saved before it takes effect, and before the page hears of it."""

from functools import cached_property
from typing import Any

from bigtwo_agents.agent import legal_choice
from bigtwo_agents.neural.luck import luck_of, shipped_judge
from bigtwo_cli.web.tables.deal import Deal, Frame, must_pass, own_turns, shown_play
from bigtwo_cli.web.tables.folder import DealFolder, Saved
from bigtwo_cli.web.tables.info import MOST_DEALS, TableInfo
from bigtwo_cli.web.tables.opinions import hints
from bigtwo_cli.web.tables.opponents import ADVISER, Opponents
from bigtwo_cli.web.tables.refusals import Refused
from bigtwo_cli.web.tables.rule_facts import preset_of
from bigtwo_env import Match, Play, View, Views
from bigtwo_env.game import Record
from bigtwo_env.notation import Cards
from bigtwo_env.rules import untrusted_rules

State = dict[str, Any]
_HINTS = 3


class _SavedMatch(Match):
    """Its scores are those of the records, so that a list of tables replays no deal."""

    def __init__(self, deals: list[Saved]) -> None:
        *earlier, (self._record, info) = deals
        terms = info.model_dump(include={"seed", "target", "winner_leads", "tally"})
        super().__init__(untrusted_rules(self._record["rules"]), deals=info.deals or MOST_DEALS, **terms)
        self.restore([saved.record.get("scores") or [0] * self.rules.players for saved in earlier], self.game)

    @property
    def scores(self) -> tuple[int, ...] | None:
        return tuple(self._record.get("scores") or ()) or None


class Table:
    """It must get one request at a time. `deals` is only ever replaced, so the lobby may read it at any time."""

    def __init__(self, table_id: str, deals: list[Saved], folder: DealFolder, opponents: Opponents) -> None:
        self.id, self.deals, self._folder, self._opponents = table_id, deals, folder, opponents

    @property
    def info(self) -> TableInfo:
        return self.deals[-1].info

    @property
    def is_open(self) -> bool:
        """Whether a deal is waiting for the player, or a match of a set length for its next deal."""
        has_end = self.info.deals or self.info.target
        return not self.info.closed and (not self._is_over() or bool(has_end and not _SavedMatch(self.deals).over))

    def listing(self) -> State:
        """For the list of tables."""
        match, info = _SavedMatch(self.deals), self.info
        return {
            "id": self.id,
            **info.model_dump(include={"version", "player", "seat", "opponent", "tally", "second_try"}),
            "preset": preset_of(match.rules),
            "players": match.rules.players,
            "deal": match.number,
            "totals": match.totals,
            "sheet": [match.points(scores) for record, _ in self.deals if (scores := record.get("scores"))],
            "match_over": match.over,
            "winners": match.winners,
            "open": self.is_open,
        }

    def state(self, frames: list[Frame] | None = None) -> State:
        """All that the player may know. `frames` lead up to it, for the page to show one after another."""
        info, game = self.info, self._deal.game
        view = game.view(info.seat)
        return self.listing() | {
            **info.model_dump(include={"deals", "target", "winner_leads"}),
            "rules": game.rules.options(),
            "leader": view.leader,
            "helped": info.helped,
            "frames": frames or [self._deal.frame(info.seat)],
            "history": self._deal.history,
            "legal": [shown_play(play) for play in view.legal],
            "can_undo": not game.over and info.moves > 0,
            "ending": {"scores": game.scores, "hands": self._deal.hands()} if game.over else None,
        }

    def begin(self, deal: Deal, info: TableInfo) -> State:
        with self._opponents.lent(info.opponent, deal.game.rules):  # It may be unknown, or unable to play.
            pass
        return self._go_on(deal, info, [])

    def play(self, version: int, cards: Cards) -> State:
        self._check(version)
        return self._go_on(self._deal.after(cards), self.info.counting(moves=1), self.deals[:-1])

    def undo(self, version: int) -> State:
        self._check(version)
        record, info = self.deals[-1]
        if not info.moves:
            raise Refused("there is nothing to undo in this deal", cause="no_undo")
        deal = Deal.of(record, own_turns(record, info.seat)[-1])
        return self._go_on(deal, info.counting(moves=-1, undos=1), self.deals[:-1])

    def hint(self, version: int) -> State:
        """It changes no position, so the version stays."""
        self._check(version)
        view = self._deal.game.view(self.info.seat)
        with self._opponents.lent(ADVISER, view.rules) as adviser:
            plays = hints(adviser, view, _HINTS)
        self._note(self.info.counting(hints=1))
        return {"plays": plays}

    def next_deal(self, version: int) -> State:
        self._check(version, over=True)
        if (match := _SavedMatch(self.deals)).over:
            raise Refused("the match is over", 409, "match_over")
        match.next_deal()
        info = self.info.changed(moves=0, hints=0, undos=0, second_try=False)
        return self._go_on(Deal(match.game), info, self.deals)

    def close(self) -> State:
        """Takes it off the list of open tables. Its deals stay, and a play opens it again."""
        self._note(self.info.changed(closed=True))
        return self.listing()

    def finished_deal(self, number: int) -> State:
        if not 1 <= number <= len(self.deals) or self.deals[number - 1].record.get("scores") is None:
            raise Refused("only a deal that is over can be shown whole", 404, "not_over")
        record, info = self.deals[number - 1]
        return {"record": record, "deals": len(self.deals) - (not self._is_over()), **sitting(record, info)}

    @cached_property
    def _deal(self) -> Deal:
        return Deal.of(self.deals[-1].record)

    def _check(self, version: int, over: bool = False) -> None:
        if version != self.info.version or self._is_over() != over:
            raise Refused("the table has moved on since this page saw it: reload the page", 409, "stale")

    def _go_on(self, deal: Deal, info: TableInfo, earlier: list[Saved]) -> State:
        """Takes the agents' turns and the player's forced passes, until the player has a play to make."""
        game, frames = deal.game, [deal.frame(info.seat)]
        while (seat := game.turn) is not None:
            view = game.view(seat)
            if seat == info.seat and not must_pass(view):
                break
            is_forced = len(view.legal) == 1
            deal.take(view.legal[0] if is_forced else self._choice(info.opponent, view, len(deal.history)))
            frames.append(deal.frame(info.seat))
        luck = float(luck_of(game.raw, shipped_judge(game.rules))[0, info.seat]) if game.over else None
        info = info.changed(version=info.version + 1, luck=luck, closed=False)
        self._save([*earlier, Saved(_named(game.record(), info), info)])
        self._deal = deal
        return self.state(frames)

    def _choice(self, opponent: str, view: View, turn: int) -> Play:
        """An agent's luck depends on the turn alone, so taking a play back and repeating it gets the same answers."""
        with self._opponents.lent(opponent, view.rules) as agent:
            return view.play_of(legal_choice(agent, Views.of([view], [turn])))

    def _note(self, info: TableInfo) -> None:
        self._save([*self.deals[:-1], Saved(self.deals[-1].record, info)])

    def _save(self, deals: list[Saved]) -> None:
        self._folder.save(self.id, deals)
        self.deals = deals

    def _is_over(self) -> bool:
        return self.deals[-1].record.get("scores") is not None


def sitting(record: Record, info: TableInfo) -> State:
    """Who sat where in a saved deal. `since` counts the turns that were taken before a second try began."""
    since = [*own_turns(record, info.seat), len(record["plays"])][-1 - info.moves :][0] if info.second_try else 0
    return {"since": since, **info.model_dump(include={"seat", "player", "opponent"})}


def _named(record: Record, info: TableInfo) -> Record:
    names = [info.player or "you" if seat == info.seat else info.agent for seat in range(len(record["hands"]))]
    return record | {"agents": names}
