"""A person's match at the table: deal after deal, with a running score."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from bigtwo_agents import Agent
from bigtwo_agents.aliases import frozen_spec
from bigtwo_agents.coaching.advice import rank_plays
from bigtwo_cli.terminal.screen import Screen
from bigtwo_cli.terminal.typed import meant_play
from bigtwo_env import BigTwoError, Game, Match
from bigtwo_env.game import Record
from bigtwo_env.support.validation import find_name

with suppress(ImportError):
    import readline  # noqa: F401  # Gives `input` line editing and history.

YOU = 0
_WORDS = ("hint", "plays", "undo", "help", "?", "quit", "exit", "q")
_HELP = "Type cards (3D 3H, 3d3h, ♦3 ♥3, or just 33) or pass. Also: hint, plays, undo, help, quit."


class Table:
    def __init__(self, match: Match, opponents: Sequence[Agent], adviser: Agent) -> None:
        self._match, self._opponents, self._adviser = match, opponents, adviser
        self._names = ["you", *(agent.name for agent in opponents)]
        self._screen = Screen(self._names)

    @property
    def _game(self) -> Game:
        return self._match.game

    def deals(self) -> Iterator[Record]:
        """Each deal as it ends; also the one in hand, if the person leaves or an agent fails."""
        self._screen.say(f"Big Two, {self._match.rules} rules. {_HELP}")
        while True:
            try:
                self._play_deal()
            except (EOFError, KeyboardInterrupt):
                self._screen.say("")
                yield self._record()
                return
            except BigTwoError:
                yield self._record()
                raise
            yield self._record()
            if self._match.over:
                self._screen.outcome(self._match)
                return
            if not self._again():
                return
            self._match.next_deal()

    def _record(self) -> Record:
        return self._game.record() | {"agents": list(map(frozen_spec, self._names))}

    def _play_deal(self) -> None:
        self._earlier: list[Game] = []
        self._screen.beginning(self._match)
        while (seat := self._game.turn) is not None:
            if seat != YOU:
                self._take_turn(str(self._opponents[seat - 1].choose(self._game.view(seat))))
            elif [str(play) for play in self._game.legal_plays()] == ["pass"]:
                self._take_turn("pass", "you have no answer")
            else:
                self._ask()
        self._screen.ending(self._match)

    def _take_turn(self, play: str, note: str = "") -> None:
        self._game.play(play)
        self._screen.turn(*self._game.view(YOU).history[-1], note)

    def _ask(self) -> None:
        """Returns once the position has changed."""
        view, before = self._game.view(YOU), self._game.copy()
        self._screen.position(view)
        while True:
            typed = input("> ").strip()
            match find_name(typed or "help", _WORDS):
                case "quit" | "exit":
                    raise EOFError
                case "q" if not any(card.startswith("Q") for card in view.hand):
                    raise EOFError
                case "q" if typed.islower():
                    self._screen.say("Type quit to leave, or Q to play a queen.")
                case "help" | "?":
                    self._screen.say(_HELP)
                case "plays":
                    self._screen.plays(view.legal)
                case "hint":
                    self._screen.hints(self._adviser.name, rank_plays(self._adviser, view)[:3])
                case "undo" if self._earlier:
                    self._match.game = self._earlier.pop()
                    return
                case "undo":
                    self._screen.say("There is nothing to undo in this deal.")
                case _ if self._try(typed):
                    self._earlier.append(before)
                    return

    def _try(self, typed: str) -> bool:
        try:
            self._take_turn(meant_play(self._game.view(YOU), typed))
        except BigTwoError as error:
            self._screen.refusal(f"{error}. Type help for the commands.")
            return False
        return True

    def _again(self) -> bool:
        try:
            return not find_name(input("Another deal? [Y/n] "), ("n", "no", "q", "quit", "exit"))
        except (EOFError, KeyboardInterrupt):
            return False
