"""The program in which a Python entrant plays. It replies as a bot does, but is sent views as arrays, which is quicker.

Pickles go only from the contest to this program, never back.
"""

import base64
import os
import pickle
import signal
import sys
import traceback
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from bigtwo_agents.agent import Agent, ask, check_choice
from bigtwo_agents.external.functions import Function
from bigtwo_agents.external.protocol import reply_line
from bigtwo_agents.loading import load
from bigtwo_env import Batch, BigTwoError, Rules, Views
from bigtwo_env.deals.arrays import Deals
from bigtwo_env.engine.position import POSITION, SEATS
from bigtwo_env.rules.playbook import Playbook, playbook

READY = 0  # The id of the reply that ends the start-up.
WHERE_ARE_YOU = getattr(signal, "SIGUSR1", None)  # It prints its stack on this signal. Windows has none.
_START = "import sys; sys.path[:], sys.argv[1:] = sys.argv[1:], []; from bigtwo_agents.sealed.host import main; main()"


def command() -> list[str]:
    return [sys.executable, "-c", _START, *map(str, sys.path)]


def packed(*things: object) -> str:
    """A line for the program."""
    return base64.b64encode(pickle.dumps(things)).decode() + "\n"


def packed_views(first_id: int, views: Views) -> str:
    """As bare bytes, since pickling rules and dtypes would take longer than the moves."""
    seen = views.raw
    return packed(first_id, *(array.tobytes() for array in (seen.positions, seen.held, views.streams(0), views.games)))


def _views(book: Playbook[Rules], positions: bytes, *numbers: bytes) -> Views:
    held, luck, games = (np.frombuffer(part, np.int64) for part in numbers)
    deals = Deals(book, np.frombuffer(bytearray(positions), POSITION), held.repeat(SEATS).reshape(-1, SEATS))
    views = Batch.from_raw(deals).views(seeds=luck)
    views.games = games
    return views


def warm_up(rules: Rules) -> None:
    """Loads the kernels that a move needs, so that they cost the entrant none of its time."""
    views = Batch(rules, 1, seed=0).views(seeds=[0])
    for use in (views.observe, views.action_mask, views.hands, views.legal_cards, views.history, views[0].observation):
        use()
    list(_actions(Function(lambda view: view.legal[0], "it"), views))


def main() -> None:
    source, sink = _own_pipes()
    messages = (pickle.loads(base64.b64decode(line)) for line in source)
    if WHERE_ARE_YOU:
        signal.signal(WHERE_ARE_YOU, lambda _, frame: traceback.print_stack(frame))
    request_id = READY
    try:
        spec, rules = next(messages)
        with _entrant(spec, rules) as agent:
            book = playbook(rules)
            sink.write(reply_line(str(READY), "pass"))
            for request_id, *arrays in messages:
                views = _views(book, *arrays)
                for action, hand in zip(_actions(agent, views), views.raw.held.tolist(), strict=True):
                    sink.write(reply_line(str(request_id), book.play(action, hand)))
                    request_id += 1
    except BigTwoError as error:
        if error.__cause__:
            traceback.print_exception(error.__cause__)
        sink.write(reply_line(str(request_id), BigTwoError(str(error).partition("\n")[0])))


def _own_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Whatever the entrant prints then goes to its error output, and it reads an empty input."""
    source, sink = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return source, sink


def _entrant(spec: str | bytes, rules: Rules) -> Agent:
    warm_up(rules)
    agent = load(spec if isinstance(spec, str) else pickle.loads(spec), rules)
    agent.name = "it"
    return agent


def _actions(agent: Agent, views: Views) -> Iterator[int]:
    """One at a time, since the time limit is for each move."""
    if isinstance(agent, Function):
        yield from agent.one_by_one(views)
        return
    legal, offsets = (array.tolist() for array in views.legal())
    for row in range(len(views)):
        action = int(ask(agent, views.take([row]))[0])
        if action not in legal[offsets[row] : offsets[row + 1]]:
            check_choice(agent.name, views[row], action)
        yield action
