"""What a person at the table is shown."""

from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.text import Text

from bigtwo_agents import Advice
from bigtwo_cli.text.advice import ADVICE_KEY, advice_notes
from bigtwo_env import Match, Play, View
from bigtwo_env.errors import printable
from bigtwo_env.notation.markup import face

_MOST_LISTED = 60
_SIGNS = {"scores": "+", "penalties": ""}


class Screen:
    def __init__(self, names: Sequence[str]) -> None:
        self._console = Console(markup=False, highlight=False, emoji=False)
        labels = ["you", *(f"{seat} {printable(name, 20)}" for seat, name in enumerate(names[1:], 1))]
        self._labels, self._width = labels, max(map(len, labels))

    def say(self, *parts: str | Text) -> None:
        self._console.print(Text.assemble(*parts))

    def beginning(self, match: Match) -> None:
        self._console.rule(Text(f"Deal {match.number}" + (f" of {match.deals}" if match.deals else "")))
        if (leader := match.game.view(0).leader) is not None:
            self.say(f"The last winner leads, with any play: {self._labels[leader]}.")

    def refusal(self, reason: str) -> None:
        self.say(Text(printable(reason, 300), "yellow"))

    def turn(self, seat: int, play: Play, note: str) -> None:
        self.say(self._label(seat), self._play(play), Text(f"  ({note})" if note else "", "dim"))

    def position(self, view: View) -> None:
        seats = range(1, len(view.counts))
        following = next((seat for seat in seats if view.counts[seat] and not view.locked[seat]), None)
        self.say("\nCards left: ", Text("; ").join(self._standing(view, seat, seat == following) for seat in seats))
        if view.shown:
            self.say("Spare card: ", self._cards([view.shown]))
        self.say(*(("To beat:    ", self._play(view.to_beat)) if view.to_beat else ("You lead.",)))
        self.say("Your hand:  ", self._cards(view.hand))

    def plays(self, legal: Sequence[Play]) -> None:
        more = f", and {len(legal) - _MOST_LISTED} more" if len(legal) > _MOST_LISTED else ""
        self.say(Text(", ").join(map(self._play, legal[:_MOST_LISTED])), more)

    def hints(self, adviser: str, ranked: Iterable[Advice]) -> None:
        self.say(Text(f"Hints of {printable(adviser)}: {ADVICE_KEY}", "dim"))
        for advice in ranked:
            self.say(f"  {advice.probability:4.0%}  ", self._play(advice.play), advice_notes(advice))

    def ending(self, match: Match) -> None:
        self.say("\n", " " * (self._width + 4), Text("deal  total  left", "bold"))
        sign = _SIGNS[match.tally]
        for seat, (points, total) in enumerate(zip(match.points(match.scores or ()), match.totals, strict=True)):
            self.say(self._label(seat), f"{points:{sign}4}  {total:{sign}5}  ", self._cards(match.game.view(seat).hand))

    def outcome(self, match: Match) -> None:
        winners, total = [self._labels[seat] for seat in match.winners], match.totals[match.winners[0]]
        title = "Winner" if len(winners) == 1 else "Joint winners"
        self.say(f"\nThe match is over. {title}, with {total:{_SIGNS[match.tally]}}: {' and '.join(winners)}.")

    def _standing(self, view: View, seat: int, is_next: bool) -> Text:
        marks = {"next": is_next, "passed": view.locked[seat], "one card!": view.counts[seat] == 1}
        notes = ", ".join(mark for mark, holds in marks.items() if holds)
        text = f"{self._labels[seat]}: {view.counts[seat]}" + f" ({notes})" * bool(notes)
        return Text(text, "bold red" if view.counts[seat] == 1 else "")

    def _label(self, seat: int) -> Text:
        return Text(f"  {self._labels[seat]:<{self._width}}  ", "" if seat else "bold")

    def _play(self, play: Play) -> Text:
        return self._cards(play.cards) if play.cards else Text("pass", "dim")

    def _cards(self, cards: Iterable[str]) -> Text:
        if not self._console.encoding.startswith("utf"):
            return Text(" ".join(cards))
        return Text(" ").join(Text(text, f"{ink} on bright_white") for text, ink in map(face, cards))
