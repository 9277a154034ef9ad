"""The lines of the bot protocol: requests out, replies in."""

import json
from collections.abc import Iterator
from functools import cache, lru_cache

import numpy as np

from bigtwo_agents.errors import position_fields
from bigtwo_env import BigTwoError, Play, Views
from bigtwo_env.deals.arrays import Seen
from bigtwo_env.engine.position import NOBODY, leaders_of
from bigtwo_env.engine.tables import PASS
from bigtwo_env.errors import printable
from bigtwo_env.notation import Cards
from bigtwo_env.rules.playbook import Playbook
from bigtwo_env.rules.refusals import legal_action
from bigtwo_env.view import game_id_text

PROTOCOL = 1
ERROR_REPLY = "replied with an error: "
_DRAGON = '"dragon"'  # Stands in for its cards, which its action does not tell.


class _Phrases:
    """A rule set's pieces of JSON, each spelled once: joining them is far quicker than encoding every request."""

    def __init__(self, book: Playbook) -> None:
        # Version 1 of the protocol sends the options that are newer than itself only if they are used.
        unused = [name for name in ("penalty_steps", "twos_double") if not getattr(book.rules, name)]
        self.rules = json.dumps({name: value for name, value in book.rules.options().items() if name not in unused})
        self.play = cache(lambda action: _DRAGON if action == book.dragon else f'"{book.play(action, 0)}"')
        self.turn = cache(lambda code: f"[{code & 3}, {self.play(code >> 2)}]")


_phrases = lru_cache(maxsize=32)(_Phrases)


def requests(views: Views, first_id: int = 0) -> Iterator[str]:
    """A line of JSON for each view, without its line end."""
    seen = views.raw
    book, positions, phrases = seen.book, seen.positions, _phrases(seen.book)
    actions, offsets = (array.tolist() for array in views.legal())
    history = positions["history"][:, : positions["turns"].max(initial=0)].astype(np.int32)
    turns = (history[..., 1] << 2) | history[..., 0]
    fields = (positions[name].tolist() for name in ("turn", "turns", "shown", "counts", "to_beat"))
    leaders, games = leaders_of(positions).tolist(), list(map(game_id_text, views.games.tolist()))
    for row, (hand, seat, length, shown, counts, to_beat) in enumerate(zip(seen.held.tolist(), *fields, strict=True)):
        leader = "" if leaders[row] == NOBODY else f'"leader": {leaders[row]}, '
        line = (
            f'{{"protocol": {PROTOCOL}, "id": {first_id + row}, "game": "{games[row]}", '
            f'"rules": {phrases.rules}, "seat": {seat}, '
            f'"hand": "{book.text(hand)}", "shown": {json.dumps(book.text(shown)) if shown else "null"}, '
            f'{leader}"counts": {counts[: book.rules.players]}, '
            f'"history": [{", ".join(map(phrases.turn, turns[row, :length].tolist()))}], '
            f'"to_beat": {"null" if to_beat == PASS else phrases.play(to_beat)}, '
            f'"legal": [{", ".join(map(phrases.play, actions[offsets[row] : offsets[row + 1]]))}]}}'
        )
        has_dragon = book.rules.dragon and f"{_DRAGON}]" in line
        yield json.dumps(json.loads(line) | position_fields(views[row])) if has_dragon else line


def read_reply(line: bytes, request_id: int) -> Cards:
    try:
        reply = json.loads(line.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        reply = None
    if isinstance(reply, dict) and reply.get("error") is not None and reply.get("play") is None:
        raise BigTwoError(f"{ERROR_REPLY}{printable(str(reply['error']), 1000)}")
    if not isinstance(reply, dict) or "play" not in reply:
        fault = 'is not a JSON object with an "id" and a "play"; print anything else to standard error'
    elif reply.get("id") not in (request_id, str(request_id)):
        fault = f"should have the id {request_id}; give one reply to each request, in order"
    else:
        return reply["play"]
    raise BigTwoError(f"replied `{printable(line.decode(errors='replace'))}`, which {fault}")


def chosen_action(seen: Seen, row: int, play: Cards) -> int:
    """The action of a play that was chosen for a view. An illegal one is refused with its reason."""
    return legal_action(seen.book, seen.positions[row], int(seen.held[row]), seen.book.mask(play))


def reply_line(request_id: str, answer: Play | BigTwoError | str) -> bytes:
    """The answering side's line. `request_id` is JSON."""
    field = "error" if isinstance(answer, BigTwoError) else "play"
    return f'{{"id": {request_id}, "{field}": {json.dumps(str(answer))}}}\n'.encode()
