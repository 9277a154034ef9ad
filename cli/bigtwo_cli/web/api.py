"""What each request does. Every method runs on a thread of its own, and returns what JSON can hold."""

from typing import Any, cast

from bigtwo_cli.web import uploads
from bigtwo_cli.web.deal import Deal
from bigtwo_cli.web.opponents import LEVELS, Opponents
from bigtwo_cli.web.requests import Moment, Move, NewTable, OneDeal, OneSeat, Seen, UnderRules, Watch
from bigtwo_cli.web.rule_facts import rule_facts
from bigtwo_cli.web.scores import score_rows
from bigtwo_cli.web.sitting import LONGEST_NAME, MOST_DEALS, Sitting
from bigtwo_cli.web.tables import Tables
from bigtwo_cli.web.viewer import Viewer, view_after
from bigtwo_env import Rules, __version__
from bigtwo_env.game import Record
from bigtwo_env.rules import untrusted_rules
from bigtwo_env.rules.presets import PRESETS

Reply = dict[str, Any]


class Api:
    """`rules` are those that the page offers first."""

    def __init__(self, tables: Tables, opponents: Opponents, rules: Rules) -> None:
        self._tables, self._opponents, self._rules, self._viewer = tables, opponents, rules, Viewer(opponents)

    def home(self) -> Reply:
        return {
            "version": __version__,
            "presets": list(PRESETS),
            "rules": rule_facts(self._rules),
            "levels": list(LEVELS),
            "guests": self._opponents.guests,
            "limits": {"name": LONGEST_NAME, "deals": MOST_DEALS, "upload": uploads.MOST_BYTES},
            "tables": self._tables.listings(),
        }

    def scores(self) -> Reply:
        return {"rows": score_rows(self._tables.deals())}

    def begin(self, asked: NewTable) -> Reply:
        sitting = self._sitting(asked.opponent, **asked.model_dump(exclude={"rules", "opponent"}))
        return self._tables.begin(Deal(self._tables.dealt(untrusted_rules(asked.rules))), sitting)

    def try_again(self, asked: Moment) -> Reply:
        view = view_after(record := cast(Record, asked.record), asked.turns)
        sitting = self._sitting(asked.agent, player=asked.player, seat=view.seat, second_try=True, deals=1)
        return self._tables.begin(Deal.of(record, asked.turns), sitting)

    def table(self, table: str) -> Reply:
        return self._tables.find(table).state()

    def table_rules(self, table: str) -> Reply:
        return rule_facts(untrusted_rules(self._tables.find(table).deals[-1].record["rules"]))

    def play(self, asked: Move, table: str) -> Reply:
        return self._tables.find(table).play(asked.version, asked.cards)

    def undo(self, asked: Seen, table: str) -> Reply:
        return self._tables.find(table).undo(asked.version)

    def hint(self, asked: Seen, table: str) -> Reply:
        return self._tables.find(table).hint(asked.version)

    def next_deal(self, asked: Seen, table: str) -> Reply:
        return self._tables.find(table).next_deal(asked.version)

    def close(self, _: Seen, table: str) -> Reply:
        return self._tables.find(table).close()

    def finished_deal(self, table: str, number: int) -> Reply:
        record, sitting = self._tables.find(table).finished_deal(number)
        return {"record": record, **sitting.model_dump(include={"seat", "player", "opponent"})}

    def rule_facts(self, asked: UnderRules) -> Reply:
        return rule_facts(untrusted_rules(asked.rules))

    def read_rules(self, data: bytes) -> Reply:
        return rule_facts(uploads.rules_in(data))

    def read_records(self, data: bytes) -> Reply:
        return {"records": uploads.records_in(data)}

    def frames(self, asked: OneDeal) -> Reply:
        return self._viewer.frames(cast(Record, asked.record))

    def review(self, asked: OneSeat) -> Reply:
        return self._viewer.review(cast(Record, asked.record), asked.seat)

    def opinion(self, asked: Moment) -> Reply:
        return self._viewer.opinion(cast(Record, asked.record), asked.turns, asked.agent)

    def watch(self, asked: Watch) -> Reply:
        game = self._tables.dealt(untrusted_rules(asked.rules))
        return {"records": [self._viewer.watched(game, asked.agent, asked.opponent)]}

    def _sitting(self, opponent: str, player: str, **terms: Any) -> Sitting:
        return Sitting(opponent=opponent, agent=self._opponents.identity(opponent), player=player.strip(), **terms)
