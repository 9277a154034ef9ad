"""Information-set tree search (Cowling, Powley and Whitehouse 2012): all guessed deals share one tree of plays.

Each trial adds one node. A node first tries what a playout would do, and adds other plays as its visits grow.
"""

from math import log, sqrt

import numpy as np

from bigtwo_agents.baselines.playouts import advance, quick_choice, roll_out
from bigtwo_agents.baselines.ucb import MOST_ARMS, Searcher, begin_trial, end_trial, set_arms, spread
from bigtwo_env.compiling.jit import Struct, inline, inner, kernel
from bigtwo_env.engine.legal import LEGAL, fault, list_legal
from bigtwo_env.engine.position import NOBODY
from bigtwo_env.engine.random import branch, draw

_NONE = -1
# The bonus for the play that a playout would make. An opponent's is large, since its nodes pool all of its hands.
_HABIT, _OWN_HABIT = 3.0, 1.0
_WIDEN = 8  # A node that offers n plays tries another once it has had this many times n × n visits.

# The first nodes are the bandit's arms.
_NODE = np.dtype(
    [
        *((name, np.int32) for name in ("action", "mover", "parent", "child", "sibling", "visits", "offers")),
        ("total", np.float64),  # Of the mover's scores.
    ],
    align=True,
)


class Ismcts(Searcher):
    """Grows a tree over `rollouts` guessed deals a move, in which each seat plays for its own score."""

    name = "ismcts"

    def __init__(self, seed: int = 0, *, rollouts: int = 1000, c: float = 0.6) -> None:
        super().__init__(seed, rollouts, c)

    def _search(self, tables: Struct, position: Struct, hand: int, stream: int, bandit: Struct) -> None:
        tree = np.empty(MOST_ARMS + self._rollouts, _NODE)
        _search(tables, position, hand, stream, self._rollouts, self._c, bandit, tree)


@kernel
def _search(
    tables: Struct, position: Struct, hand: int, stream: int, rollouts: int, c: float, bandit: Struct, tree: np.ndarray
) -> None:
    set_arms(tables, position, hand, bandit)
    for arm in range(bandit.n_arms):
        _sprout(tree, arm, _NONE, position.turn, bandit.actions[arm])
    for trial in range(rollouts):
        arm = begin_trial(tables, position, hand, stream, c, bandit)
        leaf = _descend(tables, bandit, tree, arm, MOST_ARMS + trial, c, branch(stream, ~trial))
        roll_out(tables, bandit.position, bandit.hands, bandit.plans, bandit.scores)
        while leaf != _NONE:
            tree[leaf].visits += 1
            tree[leaf].total += bandit.scores[tree[leaf].mover]
            leaf = tree[leaf].parent
        end_trial(bandit, arm, bandit.scores[position.turn])


@inline
def _sprout(tree: np.ndarray, node: int, parent: int, mover: int, action: int) -> None:
    new = tree[node]
    new.action, new.mover, new.parent = action, mover, parent
    new.child = new.sibling = _NONE
    new.visits = new.offers = new.total = 0
    if parent != _NONE:
        new.sibling, tree[parent].child = tree[parent].child, node


@inner
def _descend(tables: Struct, bandit: Struct, tree: np.ndarray, node: int, spare: int, c: float, stream: int) -> int:
    """Plays down the tree until the deal ends or a play is new, which takes the `spare` node. Returns the last node."""
    position = bandit.position
    while position.turn != NOBODY and node != spare:
        action = quick_choice(tables, position, bandit.hands, bandit.plans)
        own = position.turn == tree[0].mover
        child, offered = _select(tables, bandit, tree, node, action, c, _OWN_HABIT if own else _HABIT)
        if child != _NONE and _WIDEN * offered * offered <= tree[node].visits:
            other = _any_legal(tables, bandit, stream)
            if _child_for(tree, node, other) == _NONE:
                child, action = _NONE, other
        if child == _NONE:
            child = spare
            _sprout(tree, child, node, position.turn, action)
        advance(tables, position, bandit.hands, bandit.plans, tree[child].action)
        node = child
    return node


@inline
def _select(
    tables: Struct, bandit: Struct, tree: np.ndarray, node: int, usual: int, c: float, habit: float
) -> tuple[int, int]:
    """The best child that this deal allows, or none if the usual play has no node yet; and how many it allows."""
    if _child_for(tree, node, usual) == _NONE:
        return _NONE, 0
    position, unit = bandit.position, spread(bandit)
    best, most, offered, child = _NONE, -np.inf, 0, tree[node].child
    while child != _NONE:
        option = tree[child]
        if fault(tables, position, bandit.hands[position.turn], option.action) == LEGAL:
            option.offers += 1
            offered += 1
            worth = option.total / option.visits + unit * c * sqrt(log(option.offers) / option.visits)
            worth += unit * habit * (option.action == usual) / sqrt(sqrt(option.offers))
            if worth > most:
                best, most = child, worth
        child = option.sibling
    return best, offered


@inline
def _child_for(tree: np.ndarray, node: int, action: int) -> int:
    child = tree[node].child
    while child != _NONE and tree[child].action != action:
        child = tree[child].sibling
    return child


@inline
def _any_legal(tables: Struct, bandit: Struct, stream: int) -> int:
    position, legal = bandit.position, bandit.plans.legal
    return legal[draw(stream, list_legal(tables, position, bandit.hands[position.turn], legal, 0))[1]]
