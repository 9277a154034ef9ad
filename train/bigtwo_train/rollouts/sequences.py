"""Regroups a rollout from steps into sequences, for a network with memory."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch

from bigtwo_agents.neural.memory import joined_views
from bigtwo_agents.neural.torch_networks import to_device
from bigtwo_env.engine.position import SEATS
from bigtwo_env.support.ragged import places_of
from bigtwo_env.support.threads import shares
from bigtwo_train.networks import Decisions
from bigtwo_train.rollouts import Step

_BY_DEAL = ("turn", "hands", "actions", "next_hands", "rewards", "done")


def in_sequences(steps: Sequence[Step], parts: int) -> Iterator[tuple[Step, np.ndarray, np.ndarray]]:
    """For each share of the deals: all its steps as one, and the places of its turns and decisions among all."""
    whole, deals = _joined(steps), len(steps[0].turn)
    done = whole.done.reshape(len(steps), deals)
    sequences = (((done.cumsum(axis=0) - done) * deals + np.arange(deals)).ravel() * SEATS + whole.turn)[whole.rows]
    for share in shares(deals, parts):
        turns = np.arange(len(whole.turn)).reshape(len(steps), deals)[:, share].ravel()
        own = np.flatnonzero(np.isin(whole.rows, turns))
        part = _part(whole, turns, own)
        yield replace(part, decisions=replace(part.decisions, sequences=sequences[own])), turns, own


def _joined(steps: Sequence[Step]) -> Step:
    plays_before = np.cumsum([0, *(len(step.decisions.actions) for step in steps)])
    return Step(
        **{name: np.concatenate([getattr(step, name) for step in steps]) for name in _BY_DEAL},
        critic_input=torch.cat([step.critic_input for step in steps if step.critic_input is not None]),
        rows=np.concatenate([step.rows + number * len(step.turn) for number, step in enumerate(steps)]),
        decisions=Decisions.join([step.decisions for step in steps]),
        picked=np.concatenate([step.picked + plays_before[number] for number, step in enumerate(steps)]),
        notes=torch.cat([step.notes for step in steps]),
        views=joined_views(views) if (views := [step.views for step in steps if step.views is not None]) else None,
    )


def _part(step: Step, turns: np.ndarray, own: np.ndarray) -> Step:
    places, offsets = places_of(step.decisions.offsets, own)
    return Step(
        **{name: getattr(step, name)[turns] for name in (*_BY_DEAL, "critic_input")},
        rows=turns.searchsorted(step.rows[own]),
        decisions=step.decisions.part(own, places, offsets),
        picked=places.searchsorted(step.picked[own]),
        notes=step.notes[to_device(places, step.notes.device)],
        views=None if step.views is None else step.views.take(own),
    )
