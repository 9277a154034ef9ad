"""The answering side of the bot protocol: one of our agents as a bot."""

import io
import json
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from bigtwo_agents.agent import Agent
from bigtwo_agents.driver import ask
from bigtwo_agents.external.protocol import PROTOCOL
from bigtwo_env import BigTwoError, Rules, View, Views
from bigtwo_env.errors import quoted
from bigtwo_env.reconstruct import reconstruct
from bigtwo_env.rules import untrusted_rules
from bigtwo_env.support.files import located
from bigtwo_env.support.seeds import Purpose, move_seeds, stream_key
from bigtwo_env.support.validation import check_format

LONGEST_REQUEST = 1 << 20
_MOST_AT_ONCE = 32  # The asker's time limit is for a reply, so a slow agent must not sit on many.


class Request(NamedTuple):
    line: int
    id: Any
    view: View


def serve(
    agent_for: Callable[[Rules], Agent], rules: Rules, seed: int, source: io.BufferedIOBase, sink: io.BufferedIOBase
) -> None:
    """Answers requests until they end. Those that name no rules are taken to be under `rules`."""
    key = stream_key(seed, Purpose.MOVES)
    for lines in _arrivals(source):
        requests: list[Request] = []
        try:
            for number, line in lines:
                with located(f"request on line {number}"):
                    requests.append(Request(number, *_read_request(line, rules)))
        finally:
            for their_rules, alike in groupby(requests, lambda request: request.view.rules):
                _answer(agent_for(their_rules), list(alike), key, sink)


def _answer(agent: Agent, requests: list[Request], key: int, sink: io.BufferedIOBase) -> None:
    lines = np.array([request.line for request in requests])
    actions = ask(agent, Views.of([request.view for request in requests], move_seeds(key, lines, 0 * lines)))
    for request, action in zip(requests, actions, strict=True):
        sink.write(json.dumps({"id": request.id, "play": str(request.view.play_of(action))}).encode() + b"\n")
    sink.flush()


def _arrivals(source: io.BufferedIOBase) -> Iterator[list[tuple[int, bytes]]]:
    """Numbered lines, in the groups in which they come, so that requests sent ahead are answered in batches."""
    unfinished, count, block = b"", 0, b"\n"
    while block:
        block = source.read1(1 << 16)
        *whole, unfinished = (unfinished + (block or b"\n")).split(b"\n")
        lines = [(number, line) for number, line in enumerate(whole, count + 1) if line.strip()]
        count += len(whole)
        for start in range(0, len(lines), _MOST_AT_ONCE):
            yield lines[start : start + _MOST_AT_ONCE]
        if len(unfinished) > LONGEST_REQUEST:
            raise BigTwoError(f"request on line {count + 1}: longer than the limit of {LONGEST_REQUEST:,} bytes")


def _read_request(line: bytes, usual_rules: Rules) -> tuple[Any, View]:
    try:
        request = json.loads(line.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        request = None
    if not isinstance(request, dict):
        raise BigTwoError(f"{quoted(line.decode(errors='replace').strip())} is no JSON object")
    check_format(request.get("protocol", PROTOCOL), PROTOCOL, "protocol")
    for key in ("seat", "hand", "history"):
        if key not in request:
            raise BigTwoError(f"it has no {key!r}")
    history = request["history"]
    if not isinstance(history, list) or not all(isinstance(turn, list) and len(turn) == 2 for turn in history):
        raise BigTwoError(f"history must be a list of [seat, play], not {quoted(history)}")
    view = reconstruct(
        usual_rules if request.get("rules") is None else untrusted_rules(request["rules"]),
        request["hand"],
        [play for _, play in history],
        seats=[*(seat for seat, _ in history), request["seat"]],
        counts=request.get("counts"),
        shown=request.get("shown"),
    )
    if request.get("legal") is not None:
        _check_legal(view, request["legal"])
    return request.get("id"), view


def _check_legal(view: View, listed: object) -> None:
    """A host that lists other plays than ours means other rules, and would refuse our replies sooner or later."""
    if not isinstance(listed, list):
        raise BigTwoError(f"legal must be a list of plays, not {quoted(listed)}")
    book = view.raw.book
    if odd := set(map(book.mask, listed)) ^ set(map(book.mask, view.legal)):
        play = book.text(min(odd)) or "pass"
        raise BigTwoError(f"its legal plays and those of {view.rules} rules disagree on {play}")
