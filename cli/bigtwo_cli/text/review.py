"""A review in the terminal."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from bigtwo_agents import Choice, Review
from bigtwo_agents.statistics.intervals import FEWEST_DEALS, interval
from bigtwo_cli.text.results import print_table
from bigtwo_env import Play
from bigtwo_env.errors import printable


def print_review(review: Review, agent: str, most: int) -> None:
    """One deal also gets a list of all its choices."""
    for note in review.notes:
        print(note)
    print(*_mistakes(review, most), sep="\n")
    if len({choice.deal for choice in review.choices}) == 1:
        headings = ["player", "seat", "turn", "played", "best", "points lost", "grade"]
        print_table("\nEvery choice", headings, map(_choice_row, review.choices))
    print_table(
        f"\nPoints per hand played. Agreement is how often {agent} would make the same play.",
        ["player", "hands", "lost", "mistakes", "blunders", "agreement", "score", "luck", "score\nwithout luck"],
        map(_player_row, review.players),
    )
    if any(player["ci95"] is None for player in review.players):
        print(f"Points lost have no interval unless a player has {FEWEST_DEALS} different deals, with unequal losses.")


def _mistakes(review: Review, most: int) -> Iterator[str]:
    mistakes, deals_by_line = review.mistakes, {((one.file, one.line), one.deal) for one in review.choices}
    lines_tell_deals = len(dict(deals_by_line)) == len(deals_by_line)  # A JSON array may have many on one line.
    listed = " The biggest come first. ± marks a 95% interval." if mistakes and most else ""
    yield f"Mistakes and blunders: {len(mistakes):,} of {len(review.choices):,} choices.{listed}"
    for choice in mistakes[:most]:
        place = f"Line {choice.line}" if lines_tell_deals else f"Deal {choice.deal}"
        place = f"{printable(choice.file)}, {place.lower()}" if choice.file else place
        name = "" if choice.player == f"seat {choice.seat}" else f" ({printable(choice.player, 40)})"
        yield f"\n{place}, turn {choice.turn}, seat {choice.seat}{name}: a {choice.grade}, which lost {_loss(choice)}"
        yield _play_line("played", choice.play, choice.reasons)
        yield _play_line("best", choice.best, choice.best_reasons)


def _play_line(label: str, play: Play, reasons: Sequence[str]) -> str:
    return f"  {label:<8}{play}" + f"  ({'; '.join(reasons)})" * bool(reasons)


def _loss(choice: Choice) -> str:
    return interval(choice.loss, choice.ci95).removeprefix("+")


def _choice_row(choice: Choice) -> list[str]:
    better = ["", ""] if choice.best == choice.play else [str(choice.best), _loss(choice)]
    return [choice.player, str(choice.seat), str(choice.turn), str(choice.play), *better, choice.grade]


def _player_row(player: Mapping[str, Any]) -> list[str]:
    score, luck, grades = player["score"], player["luck"], player["grades"]
    return [
        player["player"],
        f"{player['deals']:,}",
        interval(player["loss"], player["ci95"]).removeprefix("+"),
        f"{grades['mistake']:,}",
        f"{grades['blunder']:,}",
        "" if player["agreement"] is None else f"{player['agreement']:.0%}",
        *([""] * 3 if score is None else (f"{points:+z.2f}" for points in (score, luck, score - luck))),
    ]
