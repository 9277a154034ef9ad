"""Linear heads with which the policy's hidden layers also learn how the deal goes on. They take no part in play.

PPO gives the policy one noisy number for each decision, and the heads give it much more to learn from.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from bigtwo_agents.features.encoders import name_of
from bigtwo_agents.neural.memory import by_depth
from bigtwo_agents.neural.torch_networks import to_device
from bigtwo_env import BigTwoError
from bigtwo_env.engine.position import SEATS
from bigtwo_env.errors import quoted
from bigtwo_env.support.ragged import places_of
from bigtwo_train.learners.advantages import advantages
from bigtwo_train.networks import Decisions
from bigtwo_train.rollouts import Step
from bigtwo_train.rollouts.minibatches import HeadTargets

_GOALS = {"seat": range(1), "play": range(1, 3)}
_SOON = 0.6  # The weight of the cards that are shed one decision later.
_CARDS_A_UNIT = 3
Outputs = dict[nn.Module, list[Tensor]]  # Of some layers, from each call of their network.


class HeadsError(BigTwoError):
    """A network's `heads_on` does not fit it."""


class _Listener(threading.local):
    """Threads share a network and its hooks, and each listens for its own outputs."""

    wanted: Decisions | None = None
    outputs: Outputs | None = None
    is_on = False


_listener = _Listener()


class ValueHeads(nn.ModuleDict):
    """`seat` learns the first of the `head_goals`, and `play` learns the other two for the play that was made."""

    def __init__(self) -> None:
        super().__init__()
        self._layers: dict[str, nn.Module] = {}

    def attach(self, network: nn.Module, sample: Decisions, run: Callable[[Decisions], object]) -> None:
        """To the layers that the network names in `heads_on`. `run` passes decisions through it."""
        layers, rows = _named_layers(network), {len(sample): "seat", len(sample.actions): "play"}
        for layer in layers.values():
            layer.register_forward_hook(_keep_output)
        with _listening(sample, list(layers.values())) as outputs, overheard(sample):
            run(sample)
        shapes = {name: _shape_of(network, name, outputs[layer], rows) for name, layer in layers.items()}
        names = {rows[shape[0]]: name for name, shape in shapes.items()}
        if len(names) < len(layers):
            raise _fault(network, "may name one layer over the seat and one over the plays, but not two of a kind")
        for kind in filter(names.__contains__, rows.values()):
            self[kind] = nn.Linear(shapes[names[kind]][1], SEATS * len(_GOALS[kind]))
            self._layers[kind] = layers[names[kind]]

    def listening(self, targets: HeadTargets) -> AbstractContextManager[Outputs]:
        """For the first pass over the targets' decisions, so that the heads need none of their own."""
        return _listening(targets.decisions, list(self._layers.values()))

    def loss(self, targets: HeadTargets, outputs: Outputs) -> Tensor:
        """The squared errors, as a mean over the decisions and the seats."""
        (decisions, picked, goals), squares = targets, []
        own = _rows_among_outputs(decisions, picked)
        for kind, head in self.items():
            hidden = torch.cat(outputs[self._layers[kind]])[own[kind]]
            guesses = head(hidden.float()).unflatten(1, (-1, SEATS))[..., : goals.shape[2]]
            squares.append((guesses - goals[:, _GOALS[kind]]).square().sum())
        return torch.stack(squares).sum() / max(goals[:, 0].numel(), 1)


def head_goals(steps: Sequence[Step], values: np.ndarray, returns: np.ndarray) -> np.ndarray:
    """The critic's values, its targets, and the cards that are shed soon: shape (steps, deals, 3, players).

    All are by seat. The last tells who keeps control, which luck blurs far less than it does the score.
    """
    shed = np.stack([np.bitwise_count(step.hands ^ step.next_hands) for step in steps]) / np.float32(_CARDS_A_UNIT)
    done, nothing = np.stack([step.done for step in steps]), np.zeros((len(steps) + 1, 1, 1), np.float32)
    soon = advantages(shed - shed.mean(), nothing, done, _SOON)  # Centred, since the rollout's end cuts it short.
    return np.stack([values, returns, soon], axis=2)


@contextmanager
def overheard(decisions: Decisions) -> Iterator[None]:
    """Around a pass of the policy."""
    _listener.is_on = decisions is _listener.wanted
    try:
        yield
    finally:
        if _listener.is_on:
            _listener.wanted, _listener.is_on = None, False


@contextmanager
def _listening(decisions: Decisions, layers: list[nn.Module]) -> Iterator[Outputs]:
    _listener.wanted, _listener.outputs = decisions, {layer: [] for layer in layers}
    try:
        yield _listener.outputs
    finally:
        _listener.wanted = _listener.outputs = None


def _keep_output(layer: nn.Module, inputs: Any, output: Tensor) -> None:
    if _listener.is_on and _listener.outputs and layer in _listener.outputs:
        _listener.outputs[layer].append(output)


def _rows_among_outputs(decisions: Decisions, picked: Tensor) -> dict[str, Tensor]:
    """Of these plays and of their seats. A network with memory is called step by step, and so in another order."""
    owners = decisions.owners[picked]
    if decisions.sequences is None:
        return {"seat": owners, "play": picked}
    called = np.concatenate(by_depth(decisions.sequences))
    orders = called, places_of(decisions.offsets, called)[0]
    rows, places = (to_device(np.argsort(order), picked.device) for order in orders)
    return {"seat": rows[owners], "play": places[picked]}


def _named_layers(network: nn.Module) -> dict[str, nn.Module]:
    names, known = getattr(network, "heads_on", ()), dict(network.named_modules(remove_duplicate=False))
    names = names if isinstance(names, tuple | list) else [names]
    for name in names:
        if not (isinstance(name, str) and name in known):
            raise _fault(network, f"names {quoted(name)}, which is none of its layers: {quoted(list(known)[1:])}")
    return {name: known[name] for name in names}


def _shape_of(network: nn.Module, name: str, outputs: list[Tensor], rows: dict[int, str]) -> torch.Size:
    if len(outputs) != 1:
        raise _fault(network, f"names {quoted(name)}, which must run once in each pass, not {len(outputs)} times")
    if not (isinstance(output := outputs[0], Tensor) and output.dim() == 2 and len(output) in rows):
        raise _fault(network, f"names {quoted(name)}, which must give one flat row for each decision or for each play")
    return output.shape


def _fault(network: nn.Module, what: str) -> HeadsError:
    return HeadsError(f"`heads_on` of the network {name_of(network)} {what}")
