"""The program in which a Python agent plays apart. Its client is `external.programs.Host`."""

import base64
import os
import pickle
import signal
import sys
import traceback
from collections.abc import Iterator

import numpy as np

from bigtwo_agents.agent import Agent, ask, check_choice
from bigtwo_agents.external.functions import Function
from bigtwo_agents.external.imports import folder_of
from bigtwo_agents.external.processes import own_pipes
from bigtwo_agents.external.programs import READY, WHERE_ARE_YOU
from bigtwo_agents.external.protocol import reply_line
from bigtwo_agents.loading import from_python, load
from bigtwo_agents.spec_text import split_folder, split_head, split_target
from bigtwo_env import Batch, BigTwoError, Rules, Views
from bigtwo_env.deals.arrays import Deals
from bigtwo_env.engine.position import POSITION, SEATS
from bigtwo_env.rules.playbook import Playbook, playbook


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
    list(_actions(Function(lambda view: view.legal[0], "it"), views, timed=True))


def main() -> None:
    source, sink = own_pipes()
    messages = (pickle.loads(base64.b64decode(line)) for line in source)
    if WHERE_ARE_YOU:
        signal.signal(WHERE_ARE_YOU, lambda _, frame: traceback.print_stack(frame))
    request_id, (spec, rules, seed, name, sealed) = READY, next(messages)
    warm_up(rules)
    try:
        with _loaded(spec, rules, seed) as agent:
            agent.name, book = name, playbook(rules)
            sink.write(reply_line(str(READY), str(agent.batch_size)))
            for request_id, *arrays in messages:
                views = _views(book, *arrays)
                for action, hand in zip(_actions(agent, views, sealed), views.raw.held.tolist(), strict=True):
                    sink.write(reply_line(str(request_id), book.play(action, hand)))
                    request_id += 1
    except BigTwoError as error:
        if sealed and error.__cause__:
            traceback.print_exception(error.__cause__)
        sink.write(reply_line(str(request_id), BigTwoError(str(error).partition("\n")[0])))


def _loaded(spec: str | bytes, rules: Rules, seed: int) -> Agent:
    if isinstance(spec, bytes):
        return load(pickle.loads(spec), rules, seed)
    head, rest = split_head(spec)
    if head != "py":
        return load(spec, rules, seed)
    folder, target = split_folder(rest)
    if folder:
        os.chdir(folder)
    source, name = split_target(target)
    sys.path.insert(0, str(folder_of(source)))  # In this process, every name is its folder's first.
    return from_python(source, name, rules, seed)


def _actions(agent: Agent, views: Views, timed: bool) -> Iterator[int]:
    """A `timed` agent gets one view at a time, since the limit is for each move."""
    if isinstance(agent, Function):
        yield from agent.one_by_one(views)
        return
    legal, offsets = (array.tolist() for array in views.legal())
    parts = (views.take([row]) for row in range(len(views))) if timed else [views]
    for row, action in enumerate(action for part in parts for action in ask(agent, part).tolist()):
        if action not in legal[offsets[row] : offsets[row + 1]]:
            check_choice(agent.name, views[row], action)
        yield action
