"""The answering side of the bot protocol: one of our agents as a bot."""

import io
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from bigtwo_agents.agent import Agent, ask, check_choice
from bigtwo_agents.external.protocol import PROTOCOL, reply_line
from bigtwo_env import BigTwoError, Play, Rules, View, Views
from bigtwo_env.errors import quoted
from bigtwo_env.reading.reconstruct import reconstruct
from bigtwo_env.rules import untrusted_rules
from bigtwo_env.support.seeds import Purpose, move_seeds, stream_key
from bigtwo_env.support.validation import check_format

LONGEST_REQUEST = 1 << 20
_MOST_AT_ONCE = 32  # The asker's time limit is for a reply, so a slow agent must not sit on many.


class Request(NamedTuple):
    line: int
    id: str  # As JSON.
    position: View | BigTwoError  # The error, if the request cannot be read.
    game: str = ""


def serve(
    agent_for: Callable[[Rules], Agent],
    rules: Rules,
    seed: int,
    source: io.BufferedIOBase,
    sink: io.BufferedIOBase,
    keep_going: bool = False,
) -> None:
    """Answers requests until they end. Those that name no rules are taken to be under `rules`.

    A request that cannot be answered raises its error, or with `keep_going` gets that error as its reply.
    """
    key = stream_key(seed, Purpose.MOVES)
    for lines in _arrivals(source):
        requests = (_read_request(number, line, rules) for number, line in lines)
        try:
            for request, answer in _answers(requests, agent_for, key):
                if isinstance(answer, BigTwoError) and not keep_going:
                    raise type(answer)(f"request on line {request.line}: {answer}") from None
                sink.write(reply_line(request.id, answer))
        finally:
            sink.flush()


def _answers(
    requests: Iterable[Request], agent_for: Callable[[Rules], Agent], key: int
) -> Iterator[tuple[Request, Play | BigTwoError]]:
    """In order. Neighbours with the same rules are put to the agent together."""
    for _, alike in groupby(requests, lambda one: one.position.rules if isinstance(one.position, View) else one.line):
        group = list(alike)
        try:
            yield from zip(group, _plays(group, agent_for, key), strict=True)
        except BigTwoError as error:
            if len(group) == 1:
                yield group[0], error
                continue
            for request in group:  # One position may be the cause, so each gets a try of its own.
                yield from _answers([request], agent_for, key)


def _plays(requests: list[Request], agent_for: Callable[[Rules], Agent], key: int) -> list[Play]:
    views = []
    for request in requests:
        if isinstance(request.position, BigTwoError):
            raise request.position
        views.append(request.position)
    agent, lines = agent_for(views[0].rules), np.array([request.line for request in requests])
    asked = Views.of(views, move_seeds(key, lines, 0 * lines))
    asked.games = asked.games ^ np.array([hash(request.game) for request in requests])
    actions = ask(agent, asked).tolist()
    for view, action in zip(views, actions, strict=True):
        check_choice(agent.name, view, action)
    return list(map(View.play_of, views, actions))


def _arrivals(source: io.BufferedIOBase) -> Iterator[list[tuple[int, bytes]]]:
    """Numbered lines, in the groups in which they come, so that requests sent ahead are answered in batches.

    A line is handed over as soon as it is too long, and the rest of it is dropped.
    """
    unfinished, count, block, dropping = b"", 0, b"\n", False
    while block:
        block = source.read1(1 << 16)
        text = unfinished + (block or b"\n")
        if dropping:
            _, line_end, text = text.partition(b"\n")
            dropping = not line_end
        *whole, unfinished = text.split(b"\n")
        if len(unfinished) > LONGEST_REQUEST:
            whole, unfinished, dropping = [*whole, unfinished], b"", True
        lines = [(n, line) for n, line in enumerate(whole, count + 1) if line.strip() or len(line) > LONGEST_REQUEST]
        count += len(whole)
        for start in range(0, len(lines), _MOST_AT_ONCE):
            yield lines[start : start + _MOST_AT_ONCE]


def _read_request(number: int, line: bytes, usual_rules: Rules) -> Request:
    request_id = "null"
    try:
        fields, request_id = _read_json(line)
        return Request(number, request_id, _read_position(fields, usual_rules), str(fields.get("game") or ""))
    except BigTwoError as error:
        return Request(number, request_id, error)


def _read_json(line: bytes) -> tuple[dict[str, Any], str]:
    """The request's fields, and its id as JSON."""
    if len(line) > LONGEST_REQUEST:
        raise BigTwoError(f"it is longer than the limit of {LONGEST_REQUEST:,} bytes")
    with suppress(ValueError, RecursionError):
        if isinstance(fields := json.loads(line.decode("utf-8-sig")), dict):
            return fields, json.dumps(fields.get("id"))
    raise BigTwoError(f"{quoted(line.decode(errors='replace').strip())} is not a JSON object")


def _read_position(request: dict[str, Any], usual_rules: Rules) -> View:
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
        leader=request.get("leader"),
    )
    if request.get("legal") is not None:
        _check_legal(view, request["legal"])
    return view


def _check_legal(view: View, listed: object) -> None:
    """A host that lists other plays than ours means other rules, and would refuse our replies sooner or later."""
    if not isinstance(listed, list):
        raise BigTwoError(f"legal must be a list of plays, not {quoted(listed)}")
    book = view.raw.book
    if odd := set(map(book.mask, listed)) ^ set(map(book.mask, view.legal)):
        play = book.text(min(odd)) or "pass"
        raise BigTwoError(f"its legal plays and those of {view.rules} rules disagree on {play}")
