"""PPO on our own networks, with each minibatch's gradient in one kernel. `learners/ppo.py` defines the method.

Threads that come back to Python for every small operation spend most of their time waking each other.
"""

import threading
from typing import Any, NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn

from bigtwo_agents.neural.dense import NO_OWNERS, aligned
from bigtwo_agents.neural.matrices import add_row, matrix_at
from bigtwo_env.compiling.jit import inline, inner, kernel
from bigtwo_env.engine.position import SEATS
from bigtwo_train.kernels.layers import (
    COLUMNS,
    INPUTS,
    OUTPUTS,
    Packed,
    backward,
    clear,
    forward,
    gather,
    load,
    place_of,
)
from bigtwo_train.networks import Critic, Decisions, PolicyNetwork
from bigtwo_train.rollouts.minibatches import Minibatch

_FIGURES = ("policy_loss", "entropy", "approx_kl", "clip_fraction", "value_loss", "head_loss")
_NO_ERRORS, _NO_DEALS = np.zeros(0, np.float32), np.zeros((0, 1), np.float32)


class Coefs(NamedTuple):
    clip: float
    entropy: float
    heads: float


class _Networks(Packed):
    """One thread's copy of the seat's layers, the plays' and the critic's, and its working memory."""

    def __init__(self, network: PolicyNetwork, heads: nn.ModuleDict, critic: Critic) -> None:
        seat, play, values = (
            [[part] for part in stack if isinstance(part, nn.Linear)]
            for stack in (network.seat, [network.play, *network.logit], critic.values)
        )
        # A head reads what its stack's last layer reads, so it is no more than further outputs of that layer.
        for stack, head in zip((seat, play), heads.values(), strict=False):
            stack[-1].append(cast(nn.Linear, head))
        super().__init__([seat, play, values], [*network.parameters(), *heads.parameters(), *critic.parameters()])
        self._widths = [int(stack[:, COLUMNS].sum()) for stack in self.stacks]
        self._words = (max(int(stack[:, [INPUTS, COLUMNS]].max()) for stack in self.stacks) + 63) // 64
        self._room = aligned(0)

    def room(self, *rows: int) -> tuple[np.ndarray, ...]:
        """For so many rows in each stack: for outputs, errors and log probabilities, and for marks."""
        size = max(self._widths[0] * rows[0] + self._widths[1] * rows[1], self._widths[2] * rows[2])
        if len(self._room) < 2 * size + rows[1]:
            self._room = aligned(3 * size + rows[1])
        outputs, errors, log_probs = self._room[:size], self._room[size : 2 * size], self._room[2 * size :]
        return outputs, errors, log_probs, np.empty(max(*rows, 64) * self._words, np.int64)


class PPOKernels:
    """Without a `critic` they run the policy alone."""

    def __init__(self, network: PolicyNetwork, heads: nn.ModuleDict, critic: Critic | None) -> None:
        self._network, self._heads, self._critic = network, heads, critic or Critic(1, 1, 1)
        self.has_critic, trained = critic is not None, (network, heads, critic) if critic else (network, heads)
        self._size = sum(weight.numel() for part in trained for weight in part.parameters())
        self._figures = _FIGURES if heads else _FIGURES[:-1]
        self._by_thread: dict[int, _Networks] = {}
        self.load_weights()

    def load_weights(self) -> None:
        """Into this thread's copy of the networks."""
        weights = [*self._network.parameters(), *self._heads.parameters(), *self._critic.parameters()]
        self._parts = [*(weight.detach().numpy().ravel() for weight in weights), np.zeros(1, np.float32)]
        networks = self._networks()
        load(self._flat(), networks.sources, networks.weights)

    def log_probs(self, decisions: Decisions) -> np.ndarray:
        seat, play, _ = self._networks().layers
        logits = play.padded(_floats(decisions.plays), seat.padded(_floats(decisions.seats)), decisions.owners.numpy())
        _find_log_probs(logits, decisions.offsets, log_probs := np.empty(len(logits), np.float32))
        return log_probs

    def values(self, deals: Any) -> Tensor:
        return torch.from_numpy(self._networks().layers[2](deals.numpy()))

    def forward(self, decisions: Decisions, deals: int) -> Tensor:
        """The log probabilities. The layers' outputs stay for this thread's next `gradient`, on so many deals."""
        networks = self._networks()
        load(self._flat(), networks.sources, networks.weights)
        room = networks.room(len(decisions), len(decisions.actions), deals)
        _run_policy(networks.weights, networks.stacks, _arrays(decisions), room)
        return torch.from_numpy(room[2][: len(decisions.actions)].copy())

    def gradient(
        self, minibatch: Minibatch, coefs: Coefs, pull: Tensor | None = None
    ) -> tuple[Tensor, dict[str, float]]:
        """`pull` is other terms' gradient at the output of `forward`."""
        networks, flat, figures = self._networks(), self._flat(), np.zeros(len(_FIGURES))
        decisions = (minibatch if pull is None else minibatch.unfiltered or minibatch).decisions
        played = minibatch.picked.numpy(), minibatch.old_log_probs.numpy(), minibatch.advantages.numpy()
        targets = _floats(minibatch.critic_input), minibatch.returns.numpy()
        room = networks.room(len(decisions), len(decisions.actions), len(minibatch.returns))
        errors, plain_coefs = _NO_ERRORS, tuple(coefs)
        if pull is not None:
            places = np.arange(len(pull)) if minibatch.places is None else minibatch.places
            errors, spare = _floats(pull).copy(), np.empty((2, len(places), 1), np.float32)
            _add_own_errors(
                room[2],
                decisions.offsets,
                (places, minibatch.decisions.offsets),
                played,
                plain_coefs,
                spare,
                errors,
                figures,
            )
        _find_gradient(
            (flat, networks.sources, networks.weights, networks.zeros, networks.gradient, networks.gradient_sources),
            networks.stacks,
            _arrays(decisions),
            (*played, errors),
            targets if self.has_critic else (_NO_DEALS, _NO_DEALS),
            self._head_targets(minibatch),
            plain_coefs,
            room,
            figures,
        )
        return torch.from_numpy(flat[: self._size]), dict(zip(self._figures, figures.tolist(), strict=False))

    def _head_targets(self, minibatch: Minibatch) -> tuple[np.ndarray, ...]:
        if not (self._heads and (targets := minibatch.head_targets)):
            return NO_OWNERS, _NO_DEALS[..., None]
        return targets.picked.numpy(), _floats(targets.goals)

    def _flat(self) -> np.ndarray:
        """The weights as they now are."""
        return np.frombuffer(bytearray().join(self._parts), np.float32)  # type: ignore[arg-type, unused-ignore]

    def _networks(self) -> _Networks:
        if (thread := threading.get_ident()) not in self._by_thread:
            self._by_thread[thread] = _Networks(self._network, self._heads, self._critic)
        return self._by_thread[thread]


def _arrays(decisions: Decisions) -> tuple[np.ndarray, ...]:
    return _floats(decisions.seats), _floats(decisions.plays), decisions.owners.numpy(), decisions.offsets


def _floats(rows: Tensor) -> np.ndarray:
    """A user's encoder may give whole numbers."""
    return np.ascontiguousarray(rows.numpy(), np.float32)


@kernel
def _find_gradient(
    packing: Any,
    stacks: Any,
    decisions: Any,
    played: Any,
    targets: Any,
    heads: Any,
    coefs: Any,
    room: Any,
    figures: np.ndarray,
) -> None:
    """Puts the gradient in the place of the flat weights. If the logits' errors are given, the policy has been run."""
    flat, sources, weights, zeros, gradient, gradient_sources = packing
    (seat, play, critic), (seats, plays, owners, offsets), given = stacks, decisions, played[3]
    (deals, returns), (outputs, errors, log_probs, marks), nobody = targets, room, owners[:0]

    last_seat, last_play = place_of(seat, len(seat) - 1, len(seats)), place_of(play, len(play) - 1, len(plays))
    used = last_seat[0] + last_seat[1] * last_seat[2]
    at_logits = matrix_at(errors[used:], last_play)
    clear(at_logits)
    for place in range(len(given)):
        at_logits[place, 0] = given[place]
    if not len(given):
        gather(flat, sources, weights)
        _policy_pass(weights, stacks, decisions, room)
        _policy_errors(log_probs, offsets, played[0], played[1], played[2], coefs[0], coefs[1], at_logits, figures)
    at_joint, at_seats = matrix_at(errors[used:], place_of(play, 0, len(plays))), matrix_at(errors, last_seat)
    clear(at_seats)
    by_seat, by_play = (matrix_at(outputs, last_seat), at_seats), (matrix_at(outputs[used:], last_play), at_logits)
    figures[5] = _head_errors(by_seat, play[0, OUTPUTS], by_play, owners, heads, coefs[2])
    backward(weights, play, plays, outputs[used:], errors[used:], zeros, gradient, marks)
    for place in range(len(owners)):
        add_row(at_joint, place, at_seats, owners[place])
    backward(weights, seat, seats, outputs, errors, zeros, gradient, marks)

    last_value = place_of(critic, len(critic) - 1, len(deals))
    forward(weights, critic, deals, deals, nobody, outputs, marks)
    figures[4] = _value_errors(matrix_at(outputs, last_value), returns, matrix_at(errors, last_value))
    backward(weights, critic, deals, outputs, errors, zeros, gradient, marks)
    gather(gradient, gradient_sources, flat[:-1])


@kernel
def _run_policy(weights: np.ndarray, stacks: Any, decisions: Any, room: Any) -> None:
    _policy_pass(weights, stacks, decisions, room)


@inner
def _policy_pass(weights: np.ndarray, stacks: Any, decisions: Any, room: Any) -> None:
    (seat, play, _), (seats, plays, owners, offsets), (outputs, _, log_probs, marks) = stacks, decisions, room
    last_seat, last_play = place_of(seat, len(seat) - 1, len(seats)), place_of(play, len(play) - 1, len(plays))
    used = last_seat[0] + last_seat[1] * last_seat[2]
    forward(weights, seat, seats, seats, owners[:0], outputs, marks)
    forward(weights, play, plays, matrix_at(outputs, last_seat), owners, outputs[used:], marks)
    _log_softmax(matrix_at(outputs[used:], last_play), offsets, log_probs)


@kernel
def _add_own_errors(
    log_probs: np.ndarray,
    offsets: np.ndarray,
    kept: Any,
    played: Any,
    coefs: Any,
    spare: np.ndarray,
    errors: np.ndarray,
    figures: np.ndarray,
) -> None:
    """Turns `errors` at the log probabilities into those at the logits, and adds PPO's own on its plays."""
    for row in range(len(offsets) - 1):
        total = np.float32(0)
        for place in range(offsets[row], offsets[row + 1]):
            total += errors[place]
        for place in range(offsets[row], offsets[row + 1]):
            errors[place] -= np.exp(log_probs[place]) * total
    (places, own_offsets), own_log_probs, own_errors = kept, spare[0, :, 0], spare[1]
    for own in range(len(places)):
        own_errors[own, 0] = log_probs[places[own]]
    _log_softmax(own_errors, own_offsets, own_log_probs)
    _policy_errors(own_log_probs, own_offsets, played[0], played[1], played[2], coefs[0], coefs[1], own_errors, figures)
    for own in range(len(places)):
        errors[places[own]] += own_errors[own, 0]


@kernel
def _find_log_probs(logits: np.ndarray, offsets: np.ndarray, out: np.ndarray) -> None:
    _log_softmax(logits, offsets, out)


@inner
def _log_softmax(logits: np.ndarray, offsets: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(offsets) - 1):
        top, total = np.float32(-np.inf), np.float32(0)
        for place in range(offsets[row], offsets[row + 1]):
            top = max(top, logits[place, 0])
        for place in range(offsets[row], offsets[row + 1]):
            total += np.exp(logits[place, 0] - top)
        top += np.log(total)
        for place in range(offsets[row], offsets[row + 1]):
            out[place] = logits[place, 0] - top


@inline
def _policy_errors(
    log_probs: np.ndarray,
    offsets: np.ndarray,
    picked: np.ndarray,
    old_log_probs: np.ndarray,
    gains: np.ndarray,
    clip_coef: float,
    ent_coef: float,
    errors: np.ndarray,
    figures: np.ndarray,
) -> None:
    """The gradient of the clipped loss and the entropy bonus at each logit, and four of the `_FIGURES`."""
    share = 1 / max(len(picked), 1)
    for row in range(len(picked)):
        log_ratio = np.float64(log_probs[picked[row]] - old_log_probs[picked[row]])
        ratio, entropy = np.exp(log_ratio), 0.0
        clipped = min(max(ratio, 1 - clip_coef), 1 + clip_coef)
        push = ratio * gains[row] if ratio * gains[row] <= clipped * gains[row] else 0.0
        for place in range(offsets[row], offsets[row + 1]):
            errors[place, 0] = np.exp(log_probs[place])
            entropy -= errors[place, 0] * log_probs[place]
        for place in range(offsets[row], offsets[row + 1]):
            errors[place, 0] *= share * (push + ent_coef * (log_probs[place] + entropy))
        errors[picked[row], 0] -= share * push
        figures[0] -= share * min(ratio * gains[row], clipped * gains[row])
        figures[1] += share * entropy
        figures[2] += share * (ratio - 1 - log_ratio)
        figures[3] += share * (ratio != clipped)


@inline
def _head_errors(by_seat: Any, first: int, by_play: Any, owners: np.ndarray, targets: Any, coef: float) -> float:
    """The gradient of the value heads' loss, which it returns. The seat's head has the columns from `first` on."""
    (picked, goals), squares = targets, 0.0
    share = 1 / max(len(goals) * goals.shape[2], 1)
    for row in range(len(picked)):
        for goal in range(goals.shape[1]):
            outputs, errors = by_play if goal else by_seat
            place, start = (picked[row], 1 + SEATS * (goal - 1)) if goal else (owners[picked[row]], first)
            for seat in range(goals.shape[2]):
                miss = outputs[place, start + seat] - goals[row, goal, seat]
                errors[place, start + seat] = 2 * share * coef * miss
                squares += miss * miss
    return share * squares


@inline
def _value_errors(values: np.ndarray, returns: np.ndarray, errors: np.ndarray) -> float:
    """The gradient of the mean squared error, which it returns."""
    clear(errors)
    share, squares = 1 / max(returns.size, 1), 0.0
    for row in range(len(returns)):
        for seat in range(returns.shape[1]):
            miss = values[row, seat] - returns[row, seat]
            errors[row, seat] = 2 * share * miss
            squares += miss * miss
    return share * squares
