"""Networks with memory, which carry a state for each seat from one of its decisions to the next.

A view holds all that its seat has seen. So a policy works its memory out from the view, and needs none between calls.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from bigtwo_agents.features.encoders import Encoding, name_of
from bigtwo_agents.features.rows import Choices
from bigtwo_agents.neural.torch_networks import checked_logits, device_of, logits_of, to_device, torch_threads
from bigtwo_env import Batch, BigTwoError, Views
from bigtwo_env.deals.arrays import Deals
from bigtwo_env.engine.position import SEATS, joined_positions
from bigtwo_env.support.ragged import owners_of, places_of
from bigtwo_env.support.validation import whole_number


def memory_size(network: nn.Module) -> int:
    return whole_number(getattr(network, "memory_size", 0), f"the memory_size of {name_of(network)}")


def remember(network: nn.Module, seats: Tensor, plays: Tensor, owners: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
    """The logits, and the memory after these decisions."""
    returned = network(seats, plays, owners, memory)
    if not (isinstance(returned, tuple) and len(returned) == 2 and getattr(returned[1], "shape", None) == memory.shape):
        raise BigTwoError(
            f"the network {name_of(network)} must return its logits and a new memory of shape {tuple(memory.shape)}"
        )
    return checked_logits(network, returned[0], len(plays)), returned[1].float()


def unrolled(
    network: nn.Module, seats: Tensor, plays: Tensor, offsets: np.ndarray, memory: Tensor, sequences: np.ndarray
) -> Tensor:
    """The logits of decisions that follow each other wherever `sequences` has the same number.

    Only the first of each sequence reads `memory`. The network is called once for all first ones, and so on.
    """
    device, depths, logits, places = seats.device, by_depth(sequences), [], []
    for depth, rows in enumerate(depths):
        before = sequences[depths[depth - 1]].searchsorted(sequences[rows]) if depth else rows
        own, ends = places_of(offsets, rows)
        inputs = seats[to_device(rows, device)], plays[to_device(own, device)], to_device(owners_of(ends), device)
        found, memory = remember(network, *inputs, memory[to_device(before, device)])
        logits.append(found)
        places.append(own)
    return torch.cat(logits)[to_device(np.argsort(np.concatenate(places)), device)]


def by_depth(sequences: np.ndarray) -> list[np.ndarray]:
    """The first decision of every sequence, then every second one, and so on."""
    order = np.argsort(sequences, kind="stable")
    depths = np.arange(len(order)) - sequences[order].searchsorted(sequences[order])
    return [order[depths == depth] for depth in range(depths.max(initial=0) + 1)]


def own_logits(network: nn.Module, encoding: Encoding, views: Views) -> tuple[Choices, np.ndarray]:
    """Of a user's network, with memory or without."""
    choices = encoding.choices(views)
    if not len(views):
        return choices, np.zeros(0, np.float32)
    return choices, _logits_with_memory(network, encoding, views) if memory_size(network) else logits_of(
        network, choices
    )


def _logits_with_memory(network: nn.Module, encoding: Encoding, views: Views) -> np.ndarray:
    earlier, rows = _earlier_decisions(views)
    choices, device = encoding.choices(joined_views([*earlier, views])), device_of(network)
    sequences = np.concatenate([*rows, np.arange(len(views))])
    inputs = to_device(choices.seats, device), to_device(choices.plays, device), choices.offsets
    with torch.no_grad(), torch_threads(1):
        logits = unrolled(network, *inputs, torch.zeros(len(sequences), memory_size(network), device=device), sequences)
    return logits[choices.offsets[-1 - len(views)] :].cpu().numpy()


def joined_views(parts: Sequence[Views]) -> Views:
    seen = [part.raw for part in parts]
    hands = np.concatenate([part.held for part in seen]).repeat(SEATS).reshape(-1, SEATS)
    deals = Deals(seen[0].book, joined_positions(part.positions for part in seen), hands)
    return Batch.from_raw(deals).views(seeds=np.concatenate([part.seeds for part in parts]))


def _earlier_decisions(views: Views) -> tuple[list[Views], list[np.ndarray]]:
    """Turn by turn, with the rows that they belong to. Any guess at the other hands serves to play the deal again."""
    seen, earlier, owners = views.raw, [], []
    stored = seen.with_hands(seen.sample_hands(1, views.seeds)).as_plays()
    deals = Deals.begun(seen.book, stored["hands"], stored["shown"], stored["leaders"])
    batch = Batch.from_raw(deals)
    for turn, actions in enumerate(stored["plays"].T.astype(np.int64)):
        rows = np.flatnonzero(seen.positions["turns"] > turn)
        own = rows[batch.turn[rows] == seen.seats[rows]]
        owners.append(chosen := own[np.diff(batch.legal(own)[1]) > 1])
        earlier.append(batch.views(chosen, views.seeds[chosen]))
        batch.raw.play(rows, actions[rows])
    return earlier, owners
