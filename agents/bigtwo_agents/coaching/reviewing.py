"""Goes through recorded deals, and has each choice judged."""

from collections.abc import Iterator
from contextlib import closing
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from bigtwo_agents.aliases import answers_to
from bigtwo_agents.coaching.judge import Finding, judge
from bigtwo_agents.coaching.outcome import Choice, Review, ReviewedDeal, ReviewedSeat
from bigtwo_agents.jobs.notices import notice
from bigtwo_agents.jobs.progress import watched
from bigtwo_agents.loading import Spec, load
from bigtwo_agents.neural.luck import luck_of, shipped_judge
from bigtwo_agents.neural.policy import Policy
from bigtwo_env import BigTwoError, Play, Rules, View, Views
from bigtwo_env.errors import printable, quoted
from bigtwo_env.reading.logs import Reading
from bigtwo_env.reading.records import player_name
from bigtwo_env.reading.sources import Records, Replayer, entries_of
from bigtwo_env.support.seeds import Purpose, stream_key
from bigtwo_env.support.threads import read_workers
from bigtwo_env.support.validation import whole_number

MOST_DEALS = 10_000
_LUCK_SAMPLES = 128


class LoggedDeal(NamedTuple):
    """A deal, with the line on which it starts, and its number among those given."""

    reading: Reading
    line: int = 1
    number: int = 1
    file: str | None = None

    def player(self, seat: int) -> str:
        return self.reading.names[seat] or f"seat {seat}"

    def seats(self, seat: int | None, player: str | None) -> list[int]:
        """Those of the seats asked for whose hands are known."""
        known = [one for one in self.reading.known if seat in (None, one)]
        return [one for one in known if player is None or answers_to(self.reading.names[one], player)]


class _Turn(NamedTuple):
    number: int
    view: View
    play: Play


def review(
    records: Records,
    *,
    line: int | None = None,
    seat: int | None = None,
    player: str | None = None,
    winner_leads: bool = False,
    skip_bad: bool = False,
    agent: Spec = "ppo",
    seed: int = 0,
    workers: int | None = None,
    progress: bool = False,
) -> Review:
    """Finds how many points each choice lost, in files of records, in one record, or in a list of them.

    `line`, `seat` and `player` limit it to one deal, one seat and one name. `agent` is the trained policy that judges.
    `winner_leads` is as in `replay`, and `skip_bad` leaves out the deals that do not replay.
    """
    reviewer, replayer = Reviewer(agent, seed, workers), Replayer(winner_leads)
    deals = logged_deals(records, line, replayer)
    for sentence in replayer.verdict(skip_bad):
        notice(sentence)
    return reviewer.review_all(deals, seat, player, progress)


class Reviewer:
    def __init__(self, agent: Spec = "ppo", seed: int = 0, workers: int | None = None) -> None:
        self._agent, self._seed, self._workers = agent, whole_number(seed, "seed"), read_workers(workers)
        self._policy_for = lru_cache(maxsize=8)(self._load)

    def review_all(self, deals: list[LoggedDeal], seat: int | None, player: str | None, progress: bool) -> Review:
        player = None if player is None else player_name(str(player))
        deals = _chosen(deals, seat, player)
        with closing(watched(deals, len(deals), "deals", shown=progress)) as each:
            return Review([self.review(deal, seat, player) for deal in each])

    def review(self, deal: LoggedDeal, seat: int | None = None, player: str | None = None) -> ReviewedDeal:
        game, seats = deal.reading.game, deal.seats(seat, player)
        turns = [turn for turn in _choices_in(deal.reading) if turn.view.seat in seats]
        policy = self._policy_for(game.rules)
        choices = [_choice(deal, turn, found) for turn, found in zip(turns, self._judge(policy, turns), strict=True)]
        critic = policy if policy.predicts_scores else shipped_judge(game.rules)
        luck = self._luck(deal.reading, critic)
        scores = game.scores or [None] * game.rules.players
        own = {one: [choice for choice in choices if choice.seat == one] for one in seats}
        dealt = frozenset(deal.reading.dealt.raw.hands[0].tolist())
        reviewed = [ReviewedSeat(deal.player(one), own[one], scores[one], luck[one], dealt) for one in seats]
        return ReviewedDeal(deal.reading.convention, reviewed)

    def _luck(self, reading: Reading, critic: Policy) -> dict[int, float]:
        """Where hands are unknown, it is the mean over what the others may have held."""
        if len(reading.known) == reading.game.rules.players:
            return dict(enumerate(luck_of(reading.game.raw, critic)[0].tolist()))
        guesses = {seat: reading.dealt.view(seat).sample_batch(_LUCK_SAMPLES, self._seed) for seat in reading.known}
        return {seat: float(luck_of(batch.raw, critic)[:, seat].mean()) for seat, batch in guesses.items()}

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
        file=deal.file,
    )


def logged_deals(records: Records, line: int | None, replayer: Replayer) -> list[LoggedDeal]:
    """All are replayed first, so that a wrong record does not end a long review."""
    if len(entries := list(islice(entries_of(records, line), MOST_DEALS + 1))) > MOST_DEALS:
        raise BigTwoError(f"a review takes at most {MOST_DEALS:,} deals: split the records, or choose one line")
    several = len({entry.file for entry in entries}) > 1
    return [
        LoggedDeal(reading, entry.place.line, number, entry.file if several else None)
        for number, (entry, reading) in enumerate(replayer.good(entries), 1)
    ]


def _chosen(deals: list[LoggedDeal], seat: int | None, player: str | None) -> list[LoggedDeal]:
    if seat is not None and deals:
        whole_number(seat, "seat", 0, max(deal.reading.game.rules.players for deal in deals) - 1)
    names = sorted({name for deal in deals for name in deal.reading.names if name})
    if player is not None and not any(answers_to(name, player) for name in names):
        raise BigTwoError(f"{quoted(player)} plays in none of the records; they name {quoted(names or 'nobody')}")
    chosen = [deal for deal in deals if deal.seats(seat, player)]
    if deals and not chosen:
        raise BigTwoError("no record gives the hand of that seat or player, so there is nothing to review")
    if len(chosen) < len(deals):
        notice(f"{len(chosen):,} of {len(deals):,} deals give the hand of that seat or player")
    return chosen
